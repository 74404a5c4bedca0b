// Gencapture writes a large, repeatable capture to standard output, for
// benchmarks: a game server's UDP snapshots and TCP orders with many clients.
package main

import (
	"bufio"
	"flag"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
)

const (
	ticksPerSecond = 30
	serverPort     = 40000
	// Clients share an address, on the ports from here, once a /16 is used up.
	firstClientPort = 50000
	maxClients      = 1 << 20
)

var server = net.IP{198, 18, 0, 1}

func main() {
	packets := flag.Int("packets", 1_000_000, "how many packets to write")
	clients := flag.Int("clients", 100, "how many clients, each with a UDP and a TCP flow")
	duration := flag.Duration("duration", 0, "about how long the capture lasts (default: 60 packets a second for each client)")
	flag.Parse()
	if *packets < 1 || *clients < 1 || *clients > maxClients || *duration < 0 {
		log.Fatalf("-packets and -duration must be positive, and -clients from 1 to %d", maxClients)
	}
	meanGap := time.Second / time.Duration(2*ticksPerSecond**clients)
	if *duration > 0 {
		meanGap = max(*duration/time.Duration(*packets), 1)
	}
	if err := generate(*packets, *clients, meanGap); err != nil {
		log.Fatal(err)
	}
}

func generate(packets, clients int, meanGap time.Duration) error {
	writer, err := pcapgo.NewNgWriter(bufio.NewWriterSize(os.Stdout, 1<<20), layers.LinkTypeEthernet)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 2))
	noise := make([]byte, 1<<16)
	for i := range noise {
		noise[i] = byte(random.Uint32())
	}
	ethernet := &layers.Ethernet{SrcMAC: make(net.HardwareAddr, 6), DstMAC: make(net.HardwareAddr, 6), EthernetType: layers.EthernetTypeIPv4}
	buffer := gopacket.NewSerializeBuffer()
	sent := make([]uint32, clients)
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

	for range packets {
		number := random.IntN(clients)
		client, clientPort := net.IP{198, 19, byte(number >> 8), byte(number)}, firstClientPort+number>>16
		payload := noise[random.IntN(len(noise)-256):]
		ip := &layers.IPv4{Version: 4, TTL: 64, SrcIP: client, DstIP: server, Protocol: layers.IPProtocolUDP}
		var transport gopacket.SerializableLayer
		switch kind := random.IntN(20); {
		case kind < 12: // a snapshot
			ip.SrcIP, ip.DstIP = server, client
			transport, payload = &layers.UDP{SrcPort: serverPort, DstPort: layers.UDPPort(clientPort)}, payload[:20+random.IntN(200)]
		case kind < 18: // its acknowledgement
			transport, payload = &layers.UDP{SrcPort: layers.UDPPort(clientPort), DstPort: serverPort}, payload[:20]
		case kind < 19: // an order
			ip.Protocol = layers.IPProtocolTCP
			transport, payload = &layers.TCP{SrcPort: layers.TCPPort(clientPort), DstPort: serverPort, Seq: sent[number], ACK: true, Window: 1000}, payload[:24]
			sent[number] += uint32(len(payload))
		default:
			ip.Protocol, ip.SrcIP, ip.DstIP = layers.IPProtocolTCP, server, client
			transport, payload = &layers.TCP{SrcPort: serverPort, DstPort: layers.TCPPort(clientPort), Ack: sent[number], ACK: true, Window: 1000}, nil
		}
		if err := gopacket.SerializeLayers(buffer, gopacket.SerializeOptions{FixLengths: true}, ethernet, ip, transport, gopacket.Payload(payload)); err != nil {
			return err
		}
		now = now.Add(time.Duration(random.Int64N(int64(2 * meanGap))))
		frame := buffer.Bytes()
		if err := writer.WritePacket(gopacket.CaptureInfo{Timestamp: now, CaptureLength: len(frame), Length: len(frame)}, frame); err != nil {
			return err
		}
	}
	return writer.Flush()
}
