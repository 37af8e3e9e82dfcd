//go:build cgo

package csharp_test

import (
	"testing"

	"gate/domain/source/csharp"
	"gate/domain/source/sourcetest"
)

func TestEdges(t *testing.T) { sourcetest.Run(t, csharp.Language) }
