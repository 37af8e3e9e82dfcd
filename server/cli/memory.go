package cli

import "github.com/spf13/cobra"

func (a *app) indexCommand() *cobra.Command {
	var in struct {
		Force bool `json:"force,omitempty"`
	}
	command := &cobra.Command{
		Use: "index", Short: "Connect this repository, and build or refresh its memory", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if _, err := a.host.Connect(command.Context()); err != nil {
				return err
			}
			type status struct {
				Commit string `json:"commit"`
			}
			result, err := ask[status](command.Context(), a, "memory_refresh", in)
			if err != nil {
				return err
			}
			return show(a, result, func(s status) { a.printf("Indexed %s.\n", s.Commit) })
		},
	}
	command.Flags().BoolVar(&in.Force, "force", false, "rebuild from nothing")
	return command
}
