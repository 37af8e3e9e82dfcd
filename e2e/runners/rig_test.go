//go:build linux

package runners

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gate/e2e/gatetest"
)

func TestMain(m *testing.M) {
	if relays, isMachine := os.LookupEnv(machineVariable); isMachine {
		os.Exit(beMachine(relays, os.Args[1:]))
	}
	gatetest.Main(m)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func needTemporal(tb testing.TB) {
	tb.Helper()
	if _, err := exec.LookPath("temporal"); err != nil {
		tb.Skip("temporal is not on the PATH; conda-forge has it as temporalio-cli")
	}
}

// A process ends with its test, which shows its output if it fails.
type process struct {
	*exec.Cmd
	ended chan struct{}
}

func start(tb testing.TB, cmd *exec.Cmd) *process {
	tb.Helper()
	log := must(os.Create(filepath.Join(tb.TempDir(), "log")))
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	p := &process{cmd, make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.ended)
	}()
	tb.Cleanup(func() {
		if p.kill(); tb.Failed() {
			output := must(os.ReadFile(log.Name()))
			tb.Logf("%v said:\n%s", cmd.Args, output[max(0, len(output)-3000):])
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.Process.Signal(syscall.SIGKILL)
	<-p.ended
}

// A server is Temporal's development server on a port of its own.
type server struct {
	*gatetest.User
	address string
}

func newServer(tb testing.TB) *server {
	needTemporal(tb)
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	defer free.Close()
	return &server{User: gatetest.NewUser(tb, nil), address: free.Addr().String()}
}

func (s *server) temporal(args ...string) *exec.Cmd {
	cmd := exec.Command("temporal", append(args, "--address", s.address)...)
	cmd.Env = s.Env
	return cmd
}

// command runs it until KillAll. On a busy machine it may miss a deadline of its own start and exit, so it is started again.
func (s *server) command() *exec.Cmd {
	_, port, _ := net.SplitHostPort(s.address)
	cmd := exec.Command("sh", "-c", `until temporal server start-dev --headless --ip 127.0.0.1 --port "$0" --db-filename "$1"; do sleep 1; done`,
		port, filepath.Join(s.Home, "temporal.db"))
	cmd.Env = s.Env
	return cmd
}

func (s *server) up() *server {
	start(s.TB, s.command())
	gatetest.Until(s.TB, "Temporal", func() bool { return s.temporal("operator", "namespace", "describe", "-n", "default").Run() == nil })
	return s
}

// A team is a home whose project has a queue, and the remote that it shares with its runners.
type team struct {
	*gatetest.Scene
	address, queue, url string
	remote              *gatetest.User
}

// newTeam takes settings for the top level and for the project.
func newTeam(tb testing.TB, address, top, project string) *team {
	t := &team{Scene: gatetest.NewScene(tb, ""), address: address}
	t.url, t.queue = filepath.Join(t.Folder, "remote.git"), strings.ReplaceAll(tb.Name(), "/", ".")
	t.queue = t.queue[max(0, len(t.queue)-60):]
	t.remote = t.In(t.url)
	t.Git("init", "-q", "--bare", t.url)
	t.Git("remote", "add", "origin", t.url)
	t.UseScriptedAgent(fmt.Sprintf("%s\n[temporal]\naddress = %q\n[projects.%q]\nqueue = %q\n%s", top, address, t.Repo, t.queue, project))
	return t
}

// A machine is a runner's, with a home and a data folder of its own. Its agent sees $WHERE, and follows the team's script.
type machine struct {
	*gatetest.User
	team *team
	name string
	*process
}

func (t *team) machine(name, settings string) *machine {
	u := gatetest.NewUser(t.TB, nil)
	u.Env, u.Folder = append(u.Env, "WHERE="+name), t.Folder
	u.UseScriptedAgent(fmt.Sprintf("%s\n[temporal]\naddress = %q", settings, t.address))
	return &machine{User: u, team: t, name: name}
}

func (m *machine) command(slots int) *exec.Cmd {
	return m.Command("runner", "--name", m.name, "--queue", m.team.queue, "--slots", strconv.Itoa(slots), "--remote", m.team.url)
}

func (m *machine) serve(slots int) *machine {
	m.process = start(m.TB, m.command(slots))
	return m
}

// signal and pause are commands by which an agent and its test wait for each other.
func (t *team) signal(name string) string {
	return fmt.Sprintf("touch %q", filepath.Join(t.Folder, name))
}

func (t *team) pause(name string) string {
	return fmt.Sprintf("until [ -e %q ]; do sleep 0.1; done", filepath.Join(t.Folder, name))
}

func (t *team) release(name string) { t.In(t.Folder).Write(gatetest.Files{name: ""}) }

func (t *team) await(name string) {
	t.TB.Helper()
	gatetest.Until(t.TB, name, func() bool {
		_, err := os.Stat(filepath.Join(t.Folder, name))
		return err == nil
	})
}

// says waits until run_get and the page of a step's run give a reason.
func (t *team) says(key, reason string) {
	t.TB.Helper()
	gatetest.Until(t.TB, "the words "+reason, func() bool { return t.Step(key).RunID != "" && strings.Contains(t.Run(key).Next, reason) })
	gatetest.Contains(t.TB, t.Human().Read(t.Run(key).ReviewURL), reason)
}

func (t *team) refs() string { return t.remote.Git("for-each-ref") }

// restartHome kills every process of home, calls away, and brings a client back.
func (t *team) restartHome(away func()) {
	t.KillAll()
	away()
	t.Scene = &gatetest.Scene{User: t.User, Client: t.Connect()}
	t.Gate("status")
}

// histories returns all that went through Temporal for a queue.
func (s *server) histories(queue string) string {
	list := must(s.temporal("workflow", "list", "--query", fmt.Sprintf("TaskQueue = %q", queue)).Output())
	var all bytes.Buffer
	for word := range strings.FieldsSeq(string(list)) {
		if strings.HasPrefix(word, "run_") {
			all.Write(must(s.temporal("workflow", "show", "--detailed", "--workflow-id", word).Output()))
		}
	}
	return all.String()
}
