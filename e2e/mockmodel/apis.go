package mockmodel

import (
	"encoding/json"
	"fmt"
	"io"
)

// events writes one reply as server-sent events.
type events struct {
	w  io.Writer
	id string // as a JSON string
}

func (e events) data(format string, args ...any) { fmt.Fprintf(e.w, "data: "+format+"\n\n", args...) }

// typed writes an event whose name is also the type of its data.
func (e events) typed(name, fields string, args ...any) {
	fmt.Fprintf(e.w, "event: %s\n", name)
	e.data(`{"type":"`+name+`"`+fields+`}`, args...)
}

// messages speaks Anthropic's Messages API.
func messages(e events, r Reply) {
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":`+quote(r.Text)+`}`, "end_turn"
	if r.Tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":%s,"name":%q,"input":{}}`, e.id, r.Tool)
		delta, stop = `{"type":"input_json_delta","partial_json":`+quote(r.Input)+`}`, "tool_use"
	}
	e.typed("message_start", `,"message":{"id":%s,"type":"message","role":"assistant","model":"claude-sonnet-4-6","content":[],"usage":{"input_tokens":%d,"output_tokens":1}}`, e.id, InputTokens)
	e.typed("content_block_start", `,"index":0,"content_block":%s`, block)
	e.typed("content_block_delta", `,"index":0,"delta":%s`, delta)
	e.typed("content_block_stop", `,"index":0`)
	e.typed("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stop, OutputTokens)
	e.typed("message_stop", ``)
}

// responses speaks OpenAI's Responses API.
func responses(e events, r Reply) {
	var item string
	switch {
	case r.Tool == "":
		item = fmt.Sprintf(`{"type":"message","id":%s,"role":"assistant","content":[{"type":"output_text","text":%s}]}`, e.id, quote(r.Text))
	case r.Tool == "tool_search":
		item = fmt.Sprintf(`{"type":"tool_search_call","call_id":%s,"execution":"client","arguments":%s}`, e.id, r.Input)
	case !json.Valid([]byte(r.Input)):
		item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":%s,"name":%q,"input":%s}`, e.id, r.Tool, quote(r.Input))
	case r.Namespace != "":
		item = fmt.Sprintf(`{"type":"function_call","call_id":%s,"namespace":%q,"name":%q,"arguments":%s}`, e.id, r.Namespace, r.Tool, quote(r.Input))
	default:
		item = fmt.Sprintf(`{"type":"function_call","call_id":%s,"name":%q,"arguments":%s}`, e.id, r.Tool, quote(r.Input))
	}
	e.typed("response.created", `,"response":{"id":%s}`, e.id)
	if r.Tool == "" {
		e.typed("response.output_item.added", `,"output_index":0,"item":{"type":"message","id":%s,"role":"assistant","content":[]}`, e.id)
		e.typed("response.output_text.delta", `,"output_index":0,"content_index":0,"item_id":%s,"delta":%s`, e.id, quote(r.Text))
	}
	e.typed("response.output_item.done", `,"output_index":0,"item":%s`, item)
	e.typed("response.completed", `,"response":{"id":%s,"usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`,
		e.id, InputTokens, OutputTokens, InputTokens+OutputTokens)
}

// chat speaks OpenAI's Chat Completions API.
func chat(e events, r Reply) {
	delta, finish := `"content":`+quote(r.Text), "stop"
	if r.Tool != "" {
		delta = fmt.Sprintf(`"tool_calls":[{"index":0,"id":%s,"type":"function","function":{"name":%q,"arguments":%s}}]`, e.id, r.Tool, quote(r.Input))
		finish = "tool_calls"
	}
	const chunk = `{"id":%s,"object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,`
	e.data(chunk+`"delta":{"role":"assistant",%s},"finish_reason":null}]}`, e.id, delta)
	e.data(chunk+`"delta":{},"finish_reason":%q}],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}}`,
		e.id, finish, InputTokens, OutputTokens, InputTokens+OutputTokens)
	e.data("[DONE]")
}

// gemini speaks Google's generateContent API.
func gemini(e events, r Reply) {
	part := `"text":` + quote(r.Text)
	if r.Tool != "" {
		part = fmt.Sprintf(`"functionCall":{"name":%q,"args":%s}`, r.Tool, r.Input)
	}
	e.data(`{"candidates":[{"content":{"role":"model","parts":[{%s}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}}`,
		part, InputTokens, OutputTokens, InputTokens+OutputTokens)
}
