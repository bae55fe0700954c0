package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/host/plan"
)

// WithoutCredentials returns a pipeline's text as Parse reads it, with stars for the webhooks and credentials that are
// written out in it. It moves no byte. In a text that is not TOML it can only go by their looks.
func WithoutCredentials(data []byte) []byte {
	text, _ := decodeText(data) // if it fails, nothing is shown
	document, err := Parse("", data)
	if err != nil {
		return []byte(starPasswords(starSlack(text)))
	}
	starred, seen := []byte(text), map[string]bool{}
	reference := regexp.MustCompile(`\$\{([^}]*)\}`)
	var hide func(plan.Value)
	hide = func(v plan.Value) {
		if v.String() != "" && reference.ReplaceAllString(v.String(), "") != "" {
			starString(starred, v.Span)
		}
		for _, match := range reference.FindAllStringSubmatch(v.String(), -1) {
			if name := match[1]; !seen[name] {
				seen[name] = true
				hide(document.Get("params").Get(name))
			}
		}
	}
	for _, span := range writtenWebhooks(document) {
		starString(starred, span)
	}
	for _, subscriber := range document.Get("subscribers").Items() {
		hide(subscriber.Get("slack"))
	}
	for _, member := range flatten("", document.Get("config")) {
		isSecret := slices.ContainsFunc(settings(), func(s setting) bool { return s.secret && s.Name == member.Key })
		if isSecret || (strings.HasPrefix(member.Key, sparkPrefix) && isCredential(member.Key)) || writtenPassword.MatchString(member.String()) {
			hide(member)
		}
	}
	return []byte(starSlack(string(starred))) // for those in comments
}
