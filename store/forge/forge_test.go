package forge

import (
	"fmt"
	"net/textproto"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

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

func TestHalfOfAnAllowanceIsSpentFreely(t *testing.T) {
	now := time.Unix(1_700_000_000, 0)
	for _, c := range []struct {
		prefix, limit, left string
		reset, want         time.Duration
	}{
		{"X-RateLimit-", "5000", "2500", time.Hour, 0},
		{"X-RateLimit-", "5000", "1250", 50 * time.Minute, 20 * time.Minute},
		{"X-RateLimit-", "5000", "1250", 20 * time.Minute, 0},
		{"X-RateLimit-", "5000", "0", 20 * time.Minute, 20 * time.Minute},
		{"X-RateLimit-", "", "0", 24 * time.Hour, time.Hour},
		{"X-RateLimit-", "", "7", time.Hour, 0},
		{"RateLimit-", "2000", "0", time.Minute, time.Minute},
		{"Other-", "2000", "0", time.Minute, 0},
	} {
		header := textproto.MIMEHeader{}
		header.Set(c.prefix+"Limit", c.limit)
		header.Set(c.prefix+"Remaining", c.left)
		header.Set(c.prefix+"Reset", fmt.Sprint(now.Add(c.reset).Unix()))
		if got := max(affordable(header, now).Sub(now), 0); got != c.want {
			t.Errorf("%v: the wait is %v, want %v", header, got, c.want)
		}
	}
}
