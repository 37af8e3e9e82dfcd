package loop_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"gate/e2e/gatetest"
)

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := fs.ReadFile(os.DirFS(gatetest.Root()), name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestTheManualHasEveryCodeAndSetting(t *testing.T) {
	for _, c := range []struct{ source, pattern, page string }{
		{"domain/fault/fault.go", `Code = "(\w+)"`, "docs/troubleshooting.md"},
		{"domain/config/config.go", `toml:"(\w+)"`, "docs/settings.md"},
	} {
		page, names := read(t, c.page), regexp.MustCompile(c.pattern).FindAllStringSubmatch(read(t, c.source), -1)
		if len(names) == 0 {
			t.Errorf("found nothing in %s", c.source)
		}
		for _, name := range names {
			if !strings.Contains(page, "`"+name[1]+"`") && !strings.Contains(page, "`["+name[1]) {
				t.Errorf("%s lacks %s", c.page, name[1])
			}
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	tree := os.DirFS(gatetest.Root())
	pages, _ := fs.Glob(tree, "docs/*.md")
	languages, _ := fs.Glob(tree, "docs/*/*.md")
	for _, page := range append(append(pages, languages...), "README.md") {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)[)#]`).FindAllStringSubmatch(read(t, page), -1) {
			if _, err := fs.Stat(tree, path.Join(path.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
