package git

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/helmrun/helmrun/internal/platform/bytesize"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

const (
	// entryOverhead is charged for each object and each file, so that the limit also bounds a flood of empty ones.
	entryOverhead = 256
	objectCache   = 16 * cache.MiByte
)

// pack is one download, kept in a temporary file. Its objects are found by the hashes of their content, as computed
// here.
type pack struct {
	file    billy.File
	length  int64
	objects *packfile.Packfile
}

func downloadTooLarge(limit int64) error {
	return fmt.Errorf(
		"the download is larger than %s: raise --max-checkout-size, or keep the charts in a smaller repository",
		bytesize.Format(limit))
}

func receivePack(ctx context.Context, stream io.Reader, limit int64) (*pack, error) {
	file, err := osfs.New(os.TempDir()).TempFile(".", "helmrun-pack-")
	if err != nil {
		return nil, err
	}
	p := &pack{file: file}
	if err := p.fill(ctx, stream, limit); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *pack) close() {
	_ = p.file.Close()
	_ = os.Remove(filepath.Join(os.TempDir(), p.file.Name()))
}

func (p *pack) fill(ctx context.Context, stream io.Reader, limit int64) error {
	tooLarge := downloadTooLarge(limit)
	wire := &limitedReader{Reader: stream, left: limit, err: tooLarge}
	fits, err := measure(io.TeeReader(wire, p.file), limit)
	if wire.exceeded() || err == nil && !fits {
		return tooLarge
	}
	if err != nil {
		return fmt.Errorf("the download was cut off or damaged: %w", err)
	}
	p.length = limit - wire.left

	if _, err := p.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	indexer := &idxfile.Writer{}
	parser, err := packfile.NewParser(packfile.NewScanner(p.file), cancellable{indexer, ctx})
	if err != nil {
		return err
	}
	if _, err := parser.Parse(); err != nil {
		return fmt.Errorf("the download is damaged: %w", err)
	}
	index, err := indexer.Index()
	if err != nil {
		return err
	}
	p.objects = packfile.NewPackfileWithCache(index, nil, p.file, cache.NewObjectLRU(objectCache), 0)
	return nil
}

// measure reads a pack as it arrives, and stops at the first header that takes its unpacked size past the limit.
// Indexing holds whole objects in memory, so it must not begin before this has passed.
func measure(stream io.Reader, limit int64) (fits bool, err error) {
	scanner := packfile.NewScanner(stream)
	_, count, err := scanner.Header()
	if err != nil {
		return false, err
	}
	left := limit - int64(count)*entryOverhead
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return false, err
		}
		if header.Length < 0 || header.Length > left {
			return false, nil
		}
		left -= header.Length
		var start deltaStart
		if _, _, err := scanner.NextObject(&start); err != nil {
			return false, err
		}
		if header.Type.IsDelta() && start.resultSize() > uint64(limit) {
			return false, nil
		}
	}
	_, err = scanner.Checksum()
	return true, err
}

// deltaStart keeps the first bytes of an object. In a delta they are two sizes: its base's, then its result's.
type deltaStart []byte

func (d *deltaStart) Write(p []byte) (int, error) {
	*d = append(*d, p[:min(len(p), 2*binary.MaxVarintLen64-len(*d))]...)
	return len(p), nil
}

func (d *deltaStart) resultSize() uint64 {
	if _, skip := binary.Uvarint(*d); skip > 0 {
		if result, n := binary.Uvarint((*d)[skip:]); n > 0 {
			return result
		}
	}
	return ^uint64(0)
}

// cancellable ends indexing, which takes no context.
type cancellable struct {
	*idxfile.Writer
	ctx context.Context
}

func (c cancellable) OnInflatedObjectHeader(plumbing.ObjectType, int64, int64) error {
	return c.ctx.Err()
}

func (p *pack) get(hash plumbing.Hash) (plumbing.EncodedObject, error) {
	encoded, err := p.objects.Get(hash)
	if err != nil {
		return nil, fmt.Errorf("reading object %s of the download: %w", hash, err)
	}
	return encoded, nil
}

func (p *pack) open(hash plumbing.Hash) (io.ReadCloser, error) {
	encoded, err := p.get(hash)
	if err != nil {
		return nil, err
	}
	return encoded.Reader()
}

func (p *pack) size(hash plumbing.Hash) (int64, error) {
	offset, err := p.objects.FindOffset(hash)
	if err != nil {
		return 0, fmt.Errorf("reading object %s of the download: %w", hash, err)
	}
	return p.objects.GetSizeByOffset(offset)
}

// peel returns the commit with this hash, or the one that the tag with this hash leads to.
func (p *pack) peel(hash plumbing.Hash) (*object.Commit, error) {
	for {
		encoded, err := p.get(hash)
		if err != nil {
			return nil, err
		}
		switch encoded.Type() {
		case plumbing.CommitObject:
			return object.DecodeCommit(nil, encoded)
		case plumbing.TagObject:
			tag, err := object.DecodeTag(nil, encoded)
			if err != nil {
				return nil, err
			}
			hash = tag.Target
		default:
			return nil, failure.Errorf("%s names a %s, not a commit", failure.SourceRef, encoded.Type())
		}
	}
}

// walk visits commits and, where visit says so, their parents. It reports whether the pack had them all.
func (p *pack) walk(from []plumbing.Hash, visit func(*object.Commit) bool) (complete bool) {
	complete = true
	seen := map[plumbing.Hash]bool{}
	for queue := slices.Clip(from); len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		if commit, err := p.peel(queue[0]); err != nil {
			complete = false
		} else if visit(commit) {
			queue = append(queue, commit.ParentHashes...)
		}
	}
	return complete
}

// ancestor looks for a commit by following parents from the tips: that a server sent it proves nothing.
// If it isn't found, complete tells whether there is no more history to download.
func (p *pack) ancestor(tips []plumbing.Hash, wanted plumbing.Hash) (found *object.Commit, complete bool) {
	complete = p.walk(tips, func(commit *object.Commit) bool {
		if commit.Hash == wanted {
			found = commit
		}
		return found == nil
	})
	return found, complete || found != nil
}
