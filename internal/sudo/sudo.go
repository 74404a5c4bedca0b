// Package sudo finds the user behind a root process, who should own its files
// and be the one that their own commands run as.
package sudo

import (
	"os"
	"strconv"
)

// Caller returns the user who became root through sudo, if one did.
func Caller() (uid, gid int, ok bool) {
	uid, uidErr := strconv.Atoi(os.Getenv("SUDO_UID"))
	gid, gidErr := strconv.Atoi(os.Getenv("SUDO_GID"))
	return uid, gid, os.Geteuid() == 0 && uidErr == nil && gidErr == nil
}
