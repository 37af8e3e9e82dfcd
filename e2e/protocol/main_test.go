package protocol

import (
	"testing"

	"gate/e2e/gatetest"
)

func TestMain(m *testing.M) { gatetest.MainInMemory(m) }
