package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weft/weft/host"
)

func (a *app) tokenCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "token",
		Short: "Create, list and revoke the tokens of weft serve",
		Example: `  weft token create dashboards --role viewer
  weft token list
  weft token revoke dashboards`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(a.tokenCreateCommand(), a.tokenListCommand(), a.tokenRevokeCommand())
	return command
}

func tokenArg(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("name a token")
	} else if len(args) > 1 {
		return fmt.Errorf("unexpected argument %q", args[1])
	}
	return nil
}

func (a *app) tokenCreateCommand() *cobra.Command {
	var token host.Token
	command := &cobra.Command{
		Use:   "create NAME --role viewer|editor|admin",
		Short: "Create a token, and print it once",
		Long: `Create a token, and print it once: only its hash is kept.

A viewer reads. An editor also changes, runs and cancels pipelines. An admin also
grants extensions and, in all domains, registers them.`,
		Example: `  weft token create dashboards --role viewer
  weft token create sales-team --role editor --domain sales --expires "90 days"`,
		Args: tokenArg,
		RunE: a.inWorkspace(func(command *cobra.Command, w *host.Workspace, args []string) error {
			if token.Name = args[0]; token.Role == "" {
				return usageError(errors.New("give the token a --role: viewer, editor or admin"))
			}
			secret, err := w.CreateToken(command.Context(), token)
			if err != nil {
				return err
			}
			a.screen.print(fmt.Sprintf("Created the token %s. Copy it now: it cannot be shown again.\n", token.Name))
			_, err = fmt.Fprintln(a.stdout, secret)
			return err
		}),
	}
	flags := command.Flags()
	flags.StringVar(&token.Role, "role", "", "its `ROLE`: viewer, editor or admin")
	flags.StringArrayVar(&token.Domains, "domain", nil, "give it the role only in this `DOMAIN`; may be repeated (default: all domains)")
	flags.Var(parsed("WHEN", &token.Expires, parseExpiry), "expires", `end it after a length of time such as "90 days", or at an RFC 3339 time (default: never)`)
	_ = command.RegisterFlagCompletionFunc("role", cobra.FixedCompletions([]string{"viewer", "editor", "admin"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func parseExpiry(text string) (time.Time, error) {
	if at, err := time.Parse(time.RFC3339, text); err == nil && !at.IsZero() {
		return at, nil
	}
	length, err := host.ParseDuration(text)
	if err != nil {
		return time.Time{}, errors.New(`write a length of time such as "90 days", or a time such as 2030-01-31T00:00:00Z`)
	}
	return time.Now().Add(length), nil
}

func (a *app) tokenListCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the tokens, without their secrets", Example: "  weft token list --json", Args: cobra.NoArgs}
	return answering(a, command, "tokens", func(command *cobra.Command, w *host.Workspace, _ []string) ([]host.Token, error) {
		return w.Tokens(command.Context())
	}, func(tokens []host.Token) error {
		return printList(a, tokens, "There are no tokens.", []string{"NAME", "ROLE", "DOMAINS", "CREATED", "EXPIRES"}, func(t host.Token) []string {
			expires := timeText(t.Expires)
			if t.Expires.IsZero() {
				expires = "never"
			} else if t.Expires.Before(time.Now()) {
				expires += " (expired)"
			}
			return []string{t.Name, t.Role, strings.Join(t.Domains, ", "), timeText(t.Created), expires}
		})
	})
}

func (a *app) tokenRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke NAME",
		Short:   "End a token at once, also for a running server",
		Example: "  weft token revoke dashboards",
		Args:    tokenArg,
		RunE: a.inWorkspace(func(command *cobra.Command, w *host.Workspace, args []string) error {
			if err := w.RevokeToken(command.Context(), args[0]); err != nil {
				return err
			}
			a.screen.print(fmt.Sprintf("Revoked the token %s.\n", printable(args[0])))
			return nil
		}),
	}
}
