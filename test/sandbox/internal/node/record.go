package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// recordPath describes the machine's last node. Its first process keeps a POSIX lock on the file, and the kernel
// names a lock's holder, so there is no stored PID to go stale.
const recordPath = "/run/helmrun-sandbox.json"

// Record describes the machine's last node. It is zero if there was none, or Stop has cleaned up after it.
type Record struct {
	Dir         Dir    `json:"dir"`
	Fingerprint string `json:"fingerprint"`
	// PID is the node's first process, or 0 if that has ended.
	PID int `json:"-"`
}

// Last returns the machine's Record.
func Last() (Record, error) {
	file, err := os.Open(recordPath)
	if errors.Is(err, fs.ErrNotExist) {
		return Record{}, nil
	} else if err != nil {
		return Record{}, err
	}
	defer file.Close()
	var record Record
	if err := json.NewDecoder(file).Decode(&record); err != nil {
		return Record{}, fmt.Errorf("reading %s: %w", recordPath, err)
	}
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	if err := unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock); err != nil {
		return Record{}, fmt.Errorf("asking who holds %s: %w", recordPath, err)
	}
	if lock.Type != unix.F_UNLCK {
		record.PID = int(lock.Pid)
	}
	return record, nil
}

// Running reports whether the node is alive.
func (r Record) Running() bool { return r.PID > 0 }

func (r Record) save() error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := os.WriteFile(recordPath+".part", data, 0o644); err != nil {
		return err
	}
	return os.Rename(recordPath+".part", recordPath)
}

// holdRecord marks the node as running until this process ends. The descriptor is never closed.
func holdRecord() error {
	fd, err := unix.Open(recordPath, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err == nil {
		err = unix.FcntlFlock(uintptr(fd), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	}
	if err != nil {
		return fmt.Errorf("locking %s: %w", recordPath, err)
	}
	return nil
}
