// Package setup tests the commands that set Gate up and look after it, and the
// release archive. The test with real clients is among those of e2e/agents.
package setup
