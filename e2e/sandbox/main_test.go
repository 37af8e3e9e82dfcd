package sandbox_test

import (
	"testing"

	"gate/e2e/gatetest"
)

func TestMain(m *testing.M) { gatetest.Main(m) }
