package bytesize

import (
	"testing"

	"github.com/spf13/pflag"
)

func TestVar(t *testing.T) {
	for text, want := range map[string]int64{
		"100Mi": 100 << 20, "1.5Gi": 3 << 29, "2M": 2_000_000, "17": 17,
		"0": 0, "-1Mi": 0, "100m": 0, "10MB": 0, "": 0,
	} {
		var got int64
		fs := pflag.NewFlagSet("test", pflag.ContinueOnError)
		Var(fs, &got, "max", 5, "")
		err := fs.Set("max", text)
		if want == 0 && (err == nil || got != 5) || want != 0 && (err != nil || got != want) {
			t.Errorf("--max=%s gave %d, %v", text, got, err)
		}
	}
}

func TestFormat(t *testing.T) {
	for bytes, want := range map[int64]string{256 << 20: "256Mi", 1 << 30: "1Gi", 2_000_000: "2M", 1025: "1025"} {
		if got := Format(bytes); got != want {
			t.Errorf("Format(%d) = %s, want %s", bytes, got, want)
		}
	}
}
