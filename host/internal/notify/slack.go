package notify

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/weft/weft/host/internal/webhook"
)

type slackMessage struct {
	Text        string `json:"text"`
	Markup      bool   `json:"mrkdwn"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

func postToSlack(ctx context.Context, address string, notice Notice) error {
	// Slack reads these three as mentions and links even where markup is off.
	text := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(notice.Subject + "\n" + notice.Body)
	body, err := json.Marshal(slackMessage{Text: text})
	if err != nil {
		return err
	}
	return webhook.Post(ctx, address, "", body)
}
