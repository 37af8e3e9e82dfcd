package protocol

import (
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"gate/e2e/gatetest"
	"gate/server/background"
)

func addressOf(t *testing.T, link string) string {
	t.Helper()
	parsed, err := url.Parse(link)
	check(t, err)
	return parsed.Host
}

func propose(t *testing.T, u *gatetest.User) record {
	t.Helper()
	return decode[record](t, []byte(u.Gate("call", "timeline_draft", string(encode(t, draft())))))
}

func TestServeSaysHowToConnect(t *testing.T) {
	u := newUser(t)
	s := u.Serve(anyPort)
	gatetest.Contains(t, s.Greeting, u.Repo, s.URL+"/mcp", "gate token", "gate install", "gate open")
	gatetest.Lacks(t, s.Greeting, s.Token, "/pair/") // an agent may be reading
	equal(t, "another process's link", "http://"+addressOf(t, propose(t, u).ReviewURL), s.URL)

	check(t, s.Process.Signal(os.Interrupt))
	check(t, s.Wait())
	gatetest.Contains(t, u.Pair().Read(propose(t, u).ReviewURL), "add tax")
}

func TestServeRefusesAnAddress(t *testing.T) {
	u := newUser(t)
	taken, err := net.Listen("tcp", anyPort)
	check(t, err)
	defer taken.Close()
	const notLoopback = "INVALID_ARGUMENT: Gate listens on loopback only"
	for address, says := range map[string]string{
		taken.Addr().String(): "choose another port with --addr", "0.0.0.0:0": notLoopback, ":0": notLoopback, "[::]:0": notLoopback, "8000": notLoopback,
	} {
		if stdout, stderr, code := u.Try("serve", "--addr", address); code != 1 || stdout != "" || !strings.Contains(stderr, says) {
			t.Errorf("--addr %s gave %d: %s%s", address, code, stdout, stderr)
		}
	}
}

func TestServeTakesThePortOfTheOnDemandPage(t *testing.T) {
	u := newUser(t)
	// With the default taken the page gets a port that no other test is after.
	if taken, err := net.Listen("tcp", background.DefaultAddress); err == nil {
		defer taken.Close()
	}
	plan, human := propose(t, u), u.Pair()
	address := addressOf(t, plan.ReviewURL)
	page := api{Server: &gatetest.Server{URL: "http://" + address}, t: t}
	page.send("POST /mcp", "").refused(t, http.StatusNotFound, "NOT_FOUND", "gate serve")
	page.send("GET /", "", "Host", "shop.example").refused(t, http.StatusForbidden, "FORBIDDEN")

	s := u.Serve(strings.Replace(address, "127.0.0.1", "localhost", 1))
	equal(t, "address", s.URL, page.URL)
	gatetest.Dial(t, s.Transport(), nil).Do("inbox_list", nil)
	human.Press(plan.ReviewURL, "Accept", "")

	_, stderr, _ := u.Try("serve", "--addr", address)
	gatetest.Contains(t, stderr, "choose another port")
	page.ok("GET /health", "")
}

func TestALinkOutlivesItsServerWhenTheDefaultPortIsTaken(t *testing.T) {
	u := newUser(t)
	if taken, err := net.Listen("tcp", background.DefaultAddress); err == nil {
		defer taken.Close()
	}
	link := propose(t, u).ReviewURL
	if addressOf(t, link) == background.DefaultAddress {
		return // another test let it go at that moment
	}
	u.KillAll()
	gatetest.Contains(t, u.Pair().Read(link), "add tax")
}

func TestSeveralProcessesShareOnePage(t *testing.T) {
	u := newUser(t)
	plans := atOnce(t, u, "timeline_draft", draft())
	human := u.Pair()
	for _, plan := range plans {
		equal(t, "address", addressOf(t, plan.ReviewURL), addressOf(t, plans[0].ReviewURL))
		gatetest.Contains(t, human.Read(plan.ReviewURL), "add tax")
	}

	u.KillAll()
	after := gatetest.Call[record](u.Connect(), "planning_get", args{"planningId": plans[0].ID})
	human.Press(after.ReviewURL, "Accept", "")
}
