package memory_test

import (
	"path/filepath"
	"strings"
	"testing"

	"gate/e2e/gatetest"
)

func TestLinesThatEndInCRAlone(t *testing.T) {
	saved := files{"AGENTS.md": "Be brief.\rTest first.\r"}
	for name, content := range shop {
		saved[name] = strings.ReplaceAll(content, "\n", "\r")
	}
	_, c := connect(t, saved)
	equal(t, "edges", gatetest.Call[edges](c, "memory_neighbors", args{"node": "Pay", "direction": "out"}).lines(),
		"checkout/checkout.go#Pay REFERENCES cart/cart.go#Total 5")
	capsule := gatetest.Call[struct{ Text string }](c, "memory_context", args{"goal": "Total", "refresh": true})
	gatetest.Contains(t, capsule.Text, "Be brief.\nTest first.")
}

func TestImpactTakesPathsFromTheWorkingDirectory(t *testing.T) {
	t.Parallel()
	u := gatetest.NewUser(t, files{"notes.txt": "top\n", "web/notes.txt": "web\n"})
	web := u.In(filepath.Join(u.Repo, "web"))
	for typed, id := range map[string]string{"notes.txt": "web/notes.txt", "../notes.txt": "notes.txt", ".": "web/", "..": "./"} {
		gatetest.Contains(t, web.Gate("impact", "--json", typed), `"node": "`+id+`"`)
	}
}

func TestAPathMayHaveAnotherLetterCase(t *testing.T) {
	u, c := connect(t, shapes)
	u.Write(settings)
	u.Write(files{"py/.env": "KEY=1\n", "py/Twin.txt": "a\n", "py/twin.txt": "b\n"})
	for typed, clean := range map[string]string{
		"Square.GO#Square.Area": "square.go#Square.Area",
		"SQUARE.go:7":           "square.go:7",
		`.\PY\P.toml#tool.ruff`: "py/p.toml#tool.ruff",
		"Py/":                   "py/",
	} {
		equal(t, typed, []string{read(c, typed).Text}, read(c, clean).Text)
	}
	c.Refuses("NOT_FOUND", "memory_read", args{"node": "Square.go#square.area"})
	gatetest.Contains(t, c.Refuses("NOT_FOUND", "memory_read", args{"node": "PY/.env"}), "left out of memory")
	if read(c, "py/Twin.txt").Text != read(c, "py/twin.txt").Text { // two files, on this system
		gatetest.Contains(t, c.Refuses("AMBIGUOUS", "memory_read", args{"node": "py/TWIN.txt"}), "letter case")
	}
}
