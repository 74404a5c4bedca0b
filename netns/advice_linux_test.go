package netns

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestAdvice(t *testing.T) {
	for _, c := range []struct {
		file, text string
		root       bool
		want       string
	}{
		{"proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", false, "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"},
		{"proc/sys/kernel/apparmor_restrict_unprivileged_userns", "0\n", false, "run the command with sudo; in a container"},
		{"proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", true, "root is confined"},
		{"proc/sys/kernel/unprivileged_userns_clone", "0\n", false, "sudo sysctl kernel.unprivileged_userns_clone=1"},
		{"proc/sys/user/max_user_namespaces", "0\n", false, "sudo sysctl user.max_user_namespaces="},
		{".dockerenv", "", true, "start it with --privileged"},
	} {
		if got := advice(fstest.MapFS{c.file: {Data: []byte(c.text)}}, c.root); !strings.Contains(got, c.want) {
			t.Errorf("with %s: got %q, want %q", c.file, got, c.want)
		}
	}
}
