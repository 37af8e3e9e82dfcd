package forge

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gate/domain/pull"
)

func TestARemoteLeadsToItsSite(t *testing.T) {
	bin := t.TempDir()
	ssh := "#!/bin/sh\necho user git\ncase $3 in work) echo hostname github.com;; *) echo hostname 192.0.2.1;; esac\n"
	if err := os.WriteFile(filepath.Join(bin, "ssh"), []byte(ssh), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	for remote, want := range map[string]string{
		"git@work:me/shop.git":                     "https://github.com/me/shop/compare/main...tax",
		"ssh://git@ssh.github.com:443/me/shop.git": "https://github.com/me/shop/compare/main...tax",
		"git@gitlab.example:team/sub/shop":         "https://gitlab.example/team/sub/shop/-/merge_requests/new",
		"https://me:secret@git.example/me/shop/":   "https://git.example/me/shop/compare/main...tax",
		"/srv/shop.git":                            "",
	} {
		link := Locate(t.Context(), remote).Link(Branch{Name: "tax"}, pull.Text{Base: "main"})
		if got, _, _ := strings.Cut(link, "?"); got != want {
			t.Errorf("%s leads to %q, want %q", remote, got, want)
		}
	}
}

func TestATokenGoesToNoSiteOfAnotherKind(t *testing.T) {
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "glab"), []byte("#!/bin/sh\necho ${GITLAB_TOKEN:+with a token} >&2; exit 1\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	for host, want := range map[string]bool{"gitlab.example": true, "code.example": true, "gitea.example": false} {
		site := Address("git@"+host+":me/shop").Site("glab", bin, []string{"GITLAB_TOKEN=dummy", "GITLAB_HOST=code.example"})
		if _, err := site.Find(t.Context(), Branch{Name: "tax"}); strings.Contains(err.Error(), "with a token") != want {
			t.Errorf("at %s, %v", host, err)
		}
	}
}
