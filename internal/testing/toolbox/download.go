package toolbox

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

// release is where a program's makers publish it. Each field may hold {version}, {os} and {arch}.
type release struct {
	base      string
	file      string // the executable, or a gzipped tar that holds it
	checksums string // one bare SHA-256, or the output of sha256sum
}

func (p Program) download(ctx context.Context, dir string) error {
	expand := strings.NewReplacer("{version}", p.version, "{os}", runtime.GOOS, "{arch}", runtime.GOARCH).Replace
	base, file := expand(p.release.base), expand(p.release.file)
	announce("Downloading %s into %s", base+file, dir)

	checksums, err := get(ctx, base+expand(p.release.checksums))
	if err != nil {
		return err
	}
	data, err := get(ctx, base+file)
	if err != nil {
		return err
	}
	if want, got := checksumOf(file, string(checksums)), fmt.Sprintf("%x", sha256.Sum256(data)); got != want {
		return fmt.Errorf("%s has the SHA-256 %s, but its published checksum is %q", base+file, got, want)
	}
	if strings.HasSuffix(file, "gz") {
		if data, err = extract(data, p.name); err != nil {
			return fmt.Errorf("looking for %s in %s: %w", p.name, base+file, err)
		}
	}

	target := p.pathIn(dir)
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	// Programs of one package share a folder, whose marker may be there already.
	if err := os.WriteFile(target+".part", data, 0o755); err != nil {
		return err
	}
	return os.Rename(target+".part", target)
}

func get(ctx context.Context, url string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", url, resp.Status)
	}
	return io.ReadAll(resp.Body)
}

func checksumOf(file, checksums string) string {
	if bare := strings.Fields(checksums); len(bare) == 1 {
		return bare[0]
	}
	for line := range strings.Lines(checksums) {
		if fields := strings.Fields(line); len(fields) == 2 && path.Base(strings.TrimPrefix(fields[1], "*")) == file {
			return fields[0]
		}
	}
	return ""
}

func extract(archive []byte, name string) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	entries := tar.NewReader(unzipped)
	for {
		header, err := entries.Next()
		if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg && path.Base(header.Name) == name {
			return io.ReadAll(entries)
		}
	}
}
