package setup

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"gate/e2e/gatetest"
)

func TestTheReleaseArchiveWorksOutsideTheCheckout(t *testing.T) {
	u := newUser(t)
	release := exec.Command(filepath.Join(gatetest.Root(), ".ci", "release"), "v1.2.3", u.Home)
	release.Env = append(os.Environ(), "GOFLAGS="+os.Getenv("GOFLAGS")) // -trimpath would compile everything again
	if out, err := release.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	name := "gate-v1.2.3-" + runtime.GOOS + "-" + runtime.GOARCH
	archive := name + ".tar.gz"
	if got, want := u.read(archive+".sha256"), fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(u.read(archive))), archive); got != want {
		t.Errorf("the checksum is %q, want %q", got, want)
	}
	u.check(exec.Command("tar", "-C", u.Home, "-xzf", filepath.Join(u.Home, archive)).Run())
	gatetest.Contains(t, u.read(name+"/README.md"), "gate install")
	gatetest.Contains(t, u.read(name+"/LICENSE"), "Copyright")

	u.Exe = filepath.Join(u.Home, name, "gate")
	gatetest.Contains(t, u.Gate("version"), "gate v1.2.3\n")
	gatetest.Contains(t, u.Gate("impact", "cart.py"), "test_checkout.py")
	gatetest.Contains(t, u.Gate("doctor"), "it answers at")
}
