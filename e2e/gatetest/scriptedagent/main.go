// Scriptedagent is an ACP agent that follows FOLDER/script.json, and keeps
// each prompt as FOLDER/KEY.N.prompt.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"gate/e2e/gatetest/script"
)

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Cwd    string
		Prompt []struct{ Text string }
	}
	Result struct{ Outcome struct{ OptionID string } }
}

func main() {
	a := agent{folder: os.Args[1], key: cmp.Or(os.Getenv("GATE_STEP"), script.Draft), answers: make(chan string)}
	if os.Getenv("GATE_ROLE") == "reviewer" {
		a.key = script.Reviewer(os.Getenv("GATE_STEP"))
	}
	cancel := func() {}
	for input := json.NewDecoder(os.Stdin); ; {
		var m message
		if input.Decode(&m) != nil {
			return
		}
		switch m.Method {
		case "initialize":
			send(`"id":%s,"result":{"protocolVersion":1,"agentCapabilities":{},"authMethods":[]}`, m.ID)
		case "session/new":
			a.dir = m.Params.Cwd
			send(`"id":%s,"result":{"sessionId":"s"}`, m.ID)
		case "session/prompt":
			cancel = a.start(m)
		case "session/cancel":
			cancel()
		case "":
			go func() { a.answers <- m.Result.Outcome.OptionID }()
		default:
			send(`"id":%s,"error":{"code":-32601,"message":"method not found"}`, cmp.Or(string(m.ID), "null"))
		}
	}
}

type agent struct {
	folder, key, dir string
	answers          chan string
}

func (a *agent) start(m message) context.CancelFunc {
	ctx, cancel := context.WithCancel(context.Background())
	go a.play(ctx, m.ID, a.next(m.Params.Prompt[0].Text))
	return cancel
}

func (a *agent) next(prompt string) script.Turn {
	var all script.Script
	content, _ := os.ReadFile(filepath.Join(a.folder, "script.json"))
	if json.Unmarshal(content, &all) != nil || len(all[a.key]) == 0 {
		return script.Turn{Fail: "the script has no turn for " + a.key}
	}
	earlier, _ := filepath.Glob(filepath.Join(a.folder, a.key+".*.prompt"))
	if err := os.WriteFile(filepath.Join(a.folder, fmt.Sprintf("%s.%d.prompt", a.key, len(earlier))), []byte(prompt), 0o600); err != nil {
		log.Fatal(err)
	}
	return all[a.key][min(len(earlier), len(all[a.key])-1)]
}

func (a *agent) play(ctx context.Context, id json.RawMessage, turn script.Turn) {
	if (turn.Ask == nil || a.granted(*turn.Ask)) && turn.Shell != "" {
		shell := exec.CommandContext(ctx, "sh", "-c", turn.Shell)
		shell.Dir, shell.Stdout, shell.Stderr = a.dir, os.Stderr, os.Stderr
		_ = shell.Run() // an agent says "done" whatever happened
	}
	const update = `"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":`
	send(update+`"agent_message_chunk","content":{"type":"text","text":%s}}}`, quote(cmp.Or(turn.Say, "Done.")))
	if turn.CostUSD > 0 {
		send(update+`"usage_update","used":10,"size":100,"cost":{"amount":%v,"currency":"USD"}}}`, turn.CostUSD)
	}
	switch {
	case ctx.Err() != nil:
		send(`"id":%s,"result":{"stopReason":"cancelled"}`, id)
	case turn.Fail != "":
		send(`"id":%s,"error":{"code":-32603,"message":%s}`, id, quote(turn.Fail))
	default:
		send(`"id":%s,"result":{"stopReason":"end_turn"}`, id)
	}
}

func (a *agent) granted(p script.Permission) bool {
	locations := "[]"
	if p.Path != "" {
		locations = fmt.Sprintf(`[{"path":%s}]`, quote(p.Path))
	}
	send(`"id":1,"method":"session/request_permission","params":{"sessionId":"s",`+
		`"toolCall":{"toolCallId":"t","title":%s,"kind":%s,"rawInput":{"command":%s},"locations":%s},`+
		`"options":[{"optionId":"yes","name":"Yes","kind":"allow_once"},{"optionId":"no","name":"No","kind":"reject_once"}]}`,
		quote(p.Command+p.Path), quote(p.Kind), quote(p.Command), locations)
	return <-a.answers == "yes"
}

func send(fields string, args ...any) {
	fmt.Printf(`{"jsonrpc":"2.0",%s}`+"\n", fmt.Sprintf(fields, args...))
}

func quote(s string) []byte {
	quoted, _ := json.Marshal(s)
	return quoted
}
