// Package bytesize reads and writes numbers of bytes as Kubernetes quantities, such as 256Mi.
package bytesize

import (
	"errors"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Var defines a flag that holds a positive number of bytes.
func Var(fs *pflag.FlagSet, bytes *int64, name string, value int64, usage string) {
	*bytes = value
	fs.Var((*quantity)(bytes), name, usage)
}

// Format writes bytes as a flag would take them.
func Format(bytes int64) string {
	binary := resource.NewQuantity(bytes, resource.BinarySI).String()
	if decimal := resource.NewQuantity(bytes, resource.DecimalSI).String(); len(decimal) < len(binary) {
		return decimal
	}
	return binary
}

// Parse reads a positive number of bytes.
func Parse(text string) (int64, error) {
	var bytes quantity
	err := bytes.Set(text)
	return int64(bytes), err
}

type quantity int64

func (q *quantity) String() string { return Format(int64(*q)) }
func (q *quantity) Type() string   { return "size" }

func (q *quantity) Set(text string) error {
	parsed, err := resource.ParseQuantity(text)
	// 100m is a tenth of a byte, and never what was meant.
	if err != nil || parsed.CmpInt64(1) < 0 {
		return errors.New("want a positive size, such as 512Ki, 100Mi or 1Gi")
	}
	*q = quantity(parsed.Value())
	return nil
}
