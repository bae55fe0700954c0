// Package notify tells subscribers how a run ended, by email and through Slack.
package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/weft/weft/host/internal/config"
)

// Patience is how long all the messages of one notice may take.
const Patience = 10 * time.Second

const maxBodyBytes = 8 << 10

// Notice is plain text, without secrets.
type Notice struct {
	// Outcomes are those among config.OnFailure and its like that the run had.
	Outcomes      []string
	Subject, Body string
}

// Result is how one subscriber fared.
type Result struct {
	// To names the subscriber, and Err says why it was not told. Neither holds a secret.
	To  string
	Err error
}

// Send tells the subscribers who chose one of the notice's outcomes, each address once, side by side.
func Send(ctx context.Context, subscribers []config.Subscriber, server func() (config.SMTP, error), notice Notice) []Result {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	notice.Subject, notice.Body = strings.Join(strings.Fields(printable(notice.Subject)), " "), printable(notice.Body)
	if len(notice.Body) > maxBodyBytes {
		notice.Body = strings.ToValidUTF8(notice.Body[:maxBodyBytes], "") + "…\n"
	}
	results, taken := make([]Result, len(subscribers)), map[string]bool{}
	var sending sync.WaitGroup
	for i, s := range subscribers {
		wanted := slices.ContainsFunc(s.On, func(outcome string) bool { return slices.Contains(notice.Outcomes, outcome) })
		if !wanted || (s.Unreachable == nil && taken[s.Address]) {
			continue
		}
		taken[s.Address], results[i].To = true, fmt.Sprintf("subscriber %d (Slack)", i+1)
		if !s.Slack {
			results[i].To = fmt.Sprintf("subscriber %d (%s)", i+1, strings.TrimSpace("email "+printable(s.Secrets.Text(s.Address))))
		}
		sending.Go(func() { results[i].Err = send(ctx, s, server, notice) })
	}
	sending.Wait()
	return slices.DeleteFunc(results, func(r Result) bool { return r.To == "" })
}

func send(ctx context.Context, s config.Subscriber, server func() (config.SMTP, error), notice Notice) (err error) {
	switch {
	case s.Unreachable != nil:
		_, reason, _ := strings.Cut(s.Unreachable.Message, ": ")
		return errors.New(reason)
	case s.Slack:
		err = postToSlack(ctx, s.Address, notice)
	default:
		err = sendEmail(ctx, server, s.Address, notice)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return errors.New("the server did not answer in time")
	}
	return errors.New(printable(s.Secrets.Text(err.Error())))
}

// printable drops the control characters that data in an error might bring.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, text)
}
