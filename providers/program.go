package providers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gate/store/home"
)

// A program is an installed command.
type program struct {
	path string   // as it was found on the PATH
	argv []string // what starts it without a shell
}

func findProgram(argv []string) (program, error) {
	path, err := exec.LookPath(home.Expand(argv[0]))
	if err == nil {
		path, err = filepath.Abs(path) // it will be started in another folder
	}
	start := []string{path}
	if extension := strings.ToLower(filepath.Ext(path)); err == nil && (extension == ".cmd" || extension == ".bat") {
		start, err = unwrapShim(path)
	}
	return program{path, slices.Concat(start, argv[1:])}, err
}

// unwrapShim returns what a Windows shim of npm, pnpm or Yarn runs. Starting the
// shim itself would let cmd.exe interpret the arguments.
func unwrapShim(path string) ([]string, error) {
	script, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	found := regexp.MustCompile(`"%(?:dp0%|~dp0)\\?([^"]+)"\s+%\*`).FindSubmatch(script)
	if found == nil {
		return nil, fmt.Errorf("%s is a batch file, which only a shell can run", path)
	}
	target := filepath.Join(filepath.Dir(path), strings.ReplaceAll(string(found[1]), `\`, "/"))
	if strings.EqualFold(filepath.Ext(target), ".exe") {
		return []string{target}, nil
	}
	node, err := exec.LookPath(filepath.Join(filepath.Dir(path), "node"))
	if err != nil {
		node, err = exec.LookPath("node")
	}
	return []string{node, target}, err
}

// identity changes when the program is replaced or updated.
func (p program) identity() string {
	identity := fmt.Sprint(p.argv)
	if info, err := os.Stat(p.path); err == nil {
		identity += fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	return identity
}
