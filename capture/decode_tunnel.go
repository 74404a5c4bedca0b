package capture

import "github.com/gopacket/gopacket/layers"

const (
	portL2TP   = 1701
	portGTP    = 2152
	portTeredo = 3544
	portVXLAN  = 4789
	portGeneve = 6081
	portMPLS   = 6635
)

// udpTunnel looks for an IP packet in a datagram of at least 8 bytes, and
// reports whether the port is a tunnel's.
func (d *decoder) udpTunnel(port uint16, e extent) bool {
	switch port {
	case portVXLAN:
		d.etherType(layers.EthernetTypeTransparentEthernetBridging, e.skip(8))
	case portGeneve:
		d.etherType(layers.EthernetType(e.uint16(2)), e.skip(8+int(e.data[0]&0x3f)*4))
	case portGTP:
		d.gtp(e)
	case portL2TP:
		d.l2tp(e)
	case portMPLS:
		d.mpls(e)
	case portTeredo:
		if e.data[0]>>4 == 6 {
			d.ip(e)
		}
	default:
		return false
	}
	return true
}

// plausible reports whether to believe an IP header that states this length.
// In UDP only a port suggests that there is one, and any program may use that
// port, so the packet must fit its datagram.
func (d *decoder) plausible(length int, e extent) bool {
	return d.out.Transport != UDP || d.out.Fragment || length <= e.wire
}

func (d *decoder) gre(e extent) {
	if !e.has(4) {
		return
	}
	const checksum, key, sequence, acknowledgement = 0x8000, 0x2000, 0x1000, 0x0080
	size := 4
	for _, field := range [...]uint16{checksum, key, sequence, acknowledgement} {
		if e.uint16(0)&field != 0 {
			size += 4
		}
	}
	kind := layers.EthernetType(e.uint16(2))
	if kind == layers.EthernetTypeERSPAN { // a mirrored frame; type II numbers them, and adds a header
		kind = layers.EthernetTypeTransparentEthernetBridging
		if e.uint16(0)&sequence != 0 {
			size += 8
		}
	}
	d.etherType(kind, e.skip(size))
}

// gtp decodes the user data of a mobile network's tunnel, GTP version 1.
func (d *decoder) gtp(e extent) {
	const userData, anyOptional, hasExtension = 0xff, 0x07, 0x04
	flags := e.data[0]
	if flags>>5 != 1 || e.data[1] != userData {
		return
	}
	size := 8
	if flags&anyOptional != 0 {
		size = 12
	}
	// Each header ends with the next one's type, and starts with its own length.
	for flags&hasExtension != 0 && e.has(size+1) && e.data[size-1] != 0 && e.data[size] != 0 {
		size += int(e.data[size]) * 4
	}
	d.ip(e.skip(size))
}

// l2tp decodes a data message of L2TP version 2.
func (d *decoder) l2tp(e extent) {
	const control, hasLength, hasSequence, hasOffset, version = 0x8000, 0x4000, 0x0800, 0x0200, 0x000f
	flags, size := e.uint16(0), 6
	if flags&(control|version) != 2 {
		return
	}
	if flags&hasLength != 0 {
		size += 2
	}
	if flags&hasSequence != 0 {
		size += 4
	}
	if flags&hasOffset != 0 && e.has(size+2) {
		size += 2 + int(e.uint16(size))
	}
	d.ppp(e.skip(size))
}
