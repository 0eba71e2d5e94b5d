//go:build !linux

package node

import (
	"context"
	"errors"
	"runtime"
)

// Supported says why this machine can't run a node.
func Supported() error { return errors.New("pods need Linux, and this is " + runtime.GOOS) }

// Start fails: see Supported.
func Start(context.Context, Dir, Spec) error { return Supported() }

// Stop fails: see Supported.
func Stop(context.Context) error { return Supported() }

// Init fails: see Supported.
func Init(Dir) error { return Supported() }
