package git

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"strings"
	"testing"
)

// The real git sends the larger of two files whole, so only a pack made here has a delta that outgrows its base.
func TestDeltaPastTheLimitIsNotExpanded(t *testing.T) {
	const referenceDelta = 7
	delta := binary.AppendUvarint(binary.AppendUvarint(nil, 10), 4<<30)
	stream := bytes.NewBufferString("PACK\x00\x00\x00\x02\x00\x00\x00\x01")
	stream.WriteByte(referenceDelta<<4 | byte(len(delta)))
	stream.Write(make([]byte, 20))
	zipped := zlib.NewWriter(stream)
	if _, err := zipped.Write(delta); err != nil || zipped.Close() != nil {
		t.Fatal(err)
	}

	_, err := receivePack(t.Context(), stream, 1<<20)
	if err == nil || !strings.Contains(err.Error(), "the download is larger than 1Mi") {
		t.Errorf("got %v", err)
	}
}
