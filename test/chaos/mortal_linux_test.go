package chaos

import "syscall"

// mortal ends a controller with this process, should that die before its clean-up.
func mortal() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
