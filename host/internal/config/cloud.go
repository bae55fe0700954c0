package config

import (
	"net/url"

	"github.com/weft/weft/host/plan"
)

// cloudSettings say how object stores are reached.
func cloudSettings() []setting {
	plain := func(name, summary string) setting { return setting{Option: plan.Option{Name: name, Summary: summary}} }
	secret := func(name, summary string) setting {
		return setting{Option: plan.Option{Name: name, Summary: summary}, secret: true}
	}
	return []setting{
		{Option: plan.Option{
			Name: "cloud_credentials", Default: "explicit", Choices: []string{"explicit", "ambient", "anonymous"},
			Summary: "What an object store uses when no key is set: nothing, the machine's identity, or no identity.",
		}},
		plain("s3_region", "The buckets' region. By default us-east-1."),
		plain("s3_endpoint", "The URL of a server that speaks S3's protocol."),
		plain("s3_access_key_id", "The id of an S3 key."),
		secret("s3_secret_access_key", "Its secret."),
		secret("s3_session_token", "The token of a temporary S3 key."),
		plain("gcs_endpoint", "Another URL for Google Cloud Storage."),
		secret("gcs_service_account", "The JSON key of a Google service account."),
		secret("gcs_access_token", "A Google OAuth token."),
		plain("azure_account", "The Azure storage account."),
		plain("azure_endpoint", "Another URL for that account."),
		secret("azure_key", "The account's shared key."),
		secret("azure_sas_token", "A shared access signature."),
	}
}

// hideSecrets makes credentials secret even where they were written out.
func (s Settings) hideSecrets(secrets *Redactor) {
	if address, err := url.Parse(s["iceberg_catalog"].String()); err == nil {
		hidePasswords(address, secrets)
	}
	for _, declared := range settings() {
		if value := s[declared.Name]; declared.secret && value.IsSet() {
			secrets.Add(value.String())
		}
	}
}
