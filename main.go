// Gate is an MCP server that gives coding agents an exact memory of a
// repository, grounds their plans in it, and runs the steps that a human accepted.
package main

import (
	"os"

	"gate/server/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
