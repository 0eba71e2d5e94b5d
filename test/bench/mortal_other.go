//go:build !linux

package main

import "syscall"

// dieWithParent is never reached: the sandbox needs Linux.
func dieWithParent(*syscall.SysProcAttr) {}
