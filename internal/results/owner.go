package results

import (
	"errors"
	"os"
	"strconv"
	"syscall"
)

type chownFunc func(name string, uid, gid int) error

// SudoCaller returns the user who became root through sudo, if one did.
func SudoCaller() (uid, gid int, ok bool) {
	uid, uidErr := strconv.Atoi(os.Getenv("SUDO_UID"))
	gid, gidErr := strconv.Atoi(os.Getenv("SUDO_GID"))
	return uid, gid, os.Geteuid() == 0 && uidErr == nil && gidErr == nil
}

func giveToCaller(chown chownFunc, name string) error {
	uid, gid, ok := SudoCaller()
	if !ok {
		return nil
	}
	// Some file systems have no owners, and a user namespace has only one.
	if err := chown(name, uid, gid); !errors.Is(err, syscall.EPERM) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}
