package netns

import (
	"io/fs"
	"strings"
)

const containerAdvice = "in a container, start it with --privileged"

// advice says how to get namespaces on the machine whose root directory is given.
func advice(machine fs.FS, root bool) string {
	is := func(setting, value string) bool {
		text, _ := fs.ReadFile(machine, "proc/sys/"+strings.ReplaceAll(setting, ".", "/"))
		return strings.TrimSpace(string(text)) == value
	}
	exists := func(path string) bool {
		_, err := fs.Stat(machine, path)
		return err == nil
	}
	for _, limit := range []string{"user.max_net_namespaces", "user.max_pid_namespaces", "user.max_mnt_namespaces"} {
		if is(limit, "0") {
			return "this system allows none; allow them with: sudo sysctl " + limit + "=10000"
		}
	}
	switch {
	case exists(".dockerenv") || exists("run/.containerenv"):
		return "this container lacks the capabilities (SYS_ADMIN, NET_ADMIN, NET_RAW) or is confined; start it with --privileged and run as root"
	case root:
		return "root is confined here, or lacks the capabilities (SYS_ADMIN, NET_ADMIN, NET_RAW); " + containerAdvice
	case is("kernel.apparmor_restrict_unprivileged_userns", "1"):
		return "AppArmor keeps user namespaces from ordinary users, as on Ubuntu since 24.04; run the command with sudo, " +
			"or lift the block with: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
	case is("kernel.unprivileged_userns_clone", "0"):
		return "this system keeps user namespaces from ordinary users; run the command with sudo, " +
			"or allow them with: sudo sysctl kernel.unprivileged_userns_clone=1"
	case is("user.max_user_namespaces", "0"):
		return "this system allows no user namespaces; run the command with sudo, " +
			"or allow them with: sudo sysctl user.max_user_namespaces=10000"
	}
	return "run the command with sudo; " + containerAdvice
}
