// Package capture records packets, reads capture files, and says what each
// byte on the wire was spent on.
//
// # Recording
//
// [Start] captures one Linux interface to a pcapng stream. [Live.Stop] checks
// the capture against the interface's own counters, so a capture that ends
// without an error is known to hold every frame.
//
// # Reading
//
// A [Reader] streams pcap and pcapng, gzipped or not, on any system, and
// decodes each frame as far as its transport header into a [Packet].
// [Annotate] copies a capture, adding comments and host names for Wireshark.
// A [Reassembler] turns TCP segments back into streams.
//
// # Accounting
//
// An [Accountant] divides each frame into payload, headers, pure
// acknowledgements and retransmissions: a [Split]. [Analyze] does the same for
// a whole capture, flow by flow, and adds rates, sizes and intervals. To count
// only some frames, such as those that a server sent:
//
//	reader, err := capture.NewReader(file)
//	if err != nil {
//		return err
//	}
//	var accountant capture.Accountant
//	var sent capture.Split
//	for {
//		p, err := reader.Next()
//		if err == io.EOF {
//			break
//		} else if err != nil {
//			return err
//		}
//		if split := accountant.Account(p); p.Src.Addr() == server {
//			sent.Add(split)
//		}
//	}
//
// All byte counts are lengths on the wire, as Wireshark's frame.len, however
// little of each frame the capture kept.
package capture
