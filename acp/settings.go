package acp

import (
	"context"
	"slices"

	sdk "github.com/coder/acp-go-sdk"
)

// A Setting is something that a session lets its client choose.
type Setting string

// The settings, named by their categories in the protocol.
const (
	Mode   Setting = "mode"
	Model  Setting = "model"
	Effort Setting = "thought_level"
)

// settings is the answer that opens a session. Agents list their choices as
// config options, in the older modes and models (which the SDK drops), or both.
type settings struct {
	SessionID     sdk.SessionId
	ConfigOptions []option
	Modes         struct{ AvailableModes []struct{ ID string } }
	Models        struct{ AvailableModels []struct{ ModelID string } }
}

type option struct {
	ID       sdk.SessionConfigId
	Category Setting
	Options  []choice
}

// A choice is a value, or a group of choices.
type choice struct {
	Value   string
	Options []choice
}

func values(choices []choice) []string {
	var all []string
	for _, c := range choices {
		if c.Value != "" {
			all = append(all, c.Value)
		}
		all = append(all, values(c.Options)...)
	}
	return all
}

func (s settings) option(setting Setting) (option, bool) {
	i := slices.IndexFunc(s.ConfigOptions, func(o option) bool { return o.Category == setting })
	if i < 0 {
		return option{}, false
	}
	return s.ConfigOptions[i], true
}

// Choices returns the values that the session offers for a setting.
func (c *Client) Choices(setting Setting) []string {
	if o, ok := c.settings.option(setting); ok {
		return values(o.Options)
	}
	var choices []string
	switch setting {
	case Mode:
		for _, mode := range c.settings.Modes.AvailableModes {
			choices = append(choices, mode.ID)
		}
	case Model:
		for _, model := range c.settings.Models.AvailableModels {
			choices = append(choices, model.ModelID)
		}
	}
	return choices
}

// Set changes a setting, which may change the choices for the others.
func (c *Client) Set(ctx context.Context, setting Setting, value string) error {
	method, params := "session/set_model", any(struct {
		SessionID sdk.SessionId `json:"sessionId"`
		ModelID   string        `json:"modelId"`
	}{c.session, value})
	switch o, ok := c.settings.option(setting); {
	case ok:
		method, params = sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionValueId{SessionId: c.session, ConfigId: o.ID, Value: sdk.SessionConfigValueId(value)}
	case setting == Mode:
		method, params = sdk.AgentMethodSessionSetMode, sdk.SetSessionModeRequest{SessionId: c.session, ModeId: sdk.SessionModeId(value)}
	case setting != Model:
		return &Refusal{Reason: "the agent has no such setting"}
	}
	changed, err := ask[settings](ctx, c, method, params)
	if len(changed.ConfigOptions) > 0 {
		c.settings.ConfigOptions = changed.ConfigOptions
	}
	return err
}
