package everyday_test

import (
	"strings"
	"testing"

	"gate/domain/run"
	"gate/domain/source/languages"
)

func TestOnlyASuppressionThatACheckNeedsIsADoubt(t *testing.T) {
	d := newDesk(t, files{
		"gate.toml": "[[checks]]\nname = 'lint'\ncommand = 'sh lint.sh'\n",
		"lint.sh":   "! grep -Hn eval total.sh | grep -v 'shellcheck disable' | grep -v -f .shellcheckrc\n",
		"total.sh":  "echo 3\n", ".shellcheckrc": "none\n",
	})
	for _, c := range []struct {
		work files
		want string
	}{
		{files{"total.sh": "echo 4 # shellcheck disable=SC1\n"}, ""},
		{files{"total.sh": "\neval 4 # shellcheck disable=SC1\n"}, "total.sh:2"},
		{files{"total.sh": "eval 4\n", ".shellcheckrc": "none\neval\n"}, ".shellcheckrc:2"},
	} {
		d.Write(c.work)
		got := ""
		for _, doubt := range d.check().Proof.Details {
			if got += doubt.Place(); doubt.Kind != run.Silenced || !strings.Contains(doubt.Output, "eval 4") {
				t.Errorf("got %+v", doubt)
			}
		}
		if got != c.want {
			t.Errorf("%v is doubted at %q, want %q", c.work, got, c.want)
		}
	}
}

func TestWhatAChangeRemovesIsLookedForInOtherFiles(t *testing.T) {
	if !languages.Complete {
		t.Skip("parsing Python needs cgo")
	}
	d := newDesk(t, files{
		"cart.py": "def fee():\n    return 1\ndef refund():\n    return fee()\n",
		"desk.py": "import cart\ncart.refund()\n",
	})
	d.Write(files{"cart.py": "def fee():\n    return 1\n"})
	result := d.check("true")
	if len(result.Problems) != 1 || result.Problems[0].Place() != "desk.py:2" || result.Err() == nil {
		t.Errorf("got %+v", result.Problems)
	}
	if len(result.Notes) != 1 || !strings.HasPrefix(result.Notes[0], "cart.py:1: ") {
		t.Errorf("got the notes %q", result.Notes)
	}
}
