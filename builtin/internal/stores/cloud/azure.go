package cloud

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
)

func openAzure(ctx context.Context, name string, s settings) (*blob.Bucket, error) {
	if s("azure_account") == "" {
		return nil, errors.New("set azure_account under [config]")
	}
	endpoint := cmp.Or(s("azure_endpoint"), "https://"+url.PathEscape(s("azure_account"))+".blob.core.windows.net")
	client, err := azureClient(strings.TrimSuffix(endpoint, "/")+"/"+url.PathEscape(name), s)
	if err != nil {
		return nil, err
	}
	return azureblob.OpenBucket(ctx, client, nil)
}

func azureClient(address string, s settings) (*container.Client, error) {
	options := &container.ClientOptions{}
	options.PerCallPolicies = []policy.Policy{literalNames{}}
	switch {
	case s("azure_key") != "":
		key, err := container.NewSharedKeyCredential(s("azure_account"), s("azure_key"))
		if err != nil {
			return nil, errors.New("azure_key is not base64")
		}
		return container.NewClientWithSharedKeyCredential(address, key, options)
	case s("azure_sas_token") != "":
		options.Transport = signedTransport(strings.TrimPrefix(s("azure_sas_token"), "?"))
	case s.credentials() == ambient:
		identity, err := azidentity.NewDefaultAzureCredential(nil)
		if err != nil {
			return nil, err
		}
		return container.NewClient(address, identity, options)
	case s.credentials() != anonymous:
		return nil, noCredentials("azure_key or azure_sas_token")
	}
	return container.NewClientWithNoCredential(address, options)
}

// signedTransport adds a shared access signature to a copy of each request, so that no error can quote it.
type signedTransport string

func (token signedTransport) Do(request *http.Request) (*http.Response, error) {
	signed := request.Clone(request.Context())
	signed.URL.RawQuery = strings.TrimPrefix(signed.URL.RawQuery+"&"+string(token), "&")
	response, err := http.DefaultTransport.RoundTrip(signed)
	if response != nil {
		response.Request = request
	}
	return response, err
}

// literalNames undoes the driver's private escapes, under which other programs would not find a partition such as a%20b.
type literalNames struct{}

func (literalNames) Do(request *policy.Request) (*http.Response, error) {
	unescape := strings.NewReplacer("__0x22__", "%22", "__0x23__", "%23", "__0x25__", "%25", "__0x3f__", "%3F").Replace
	address := request.Raw().URL
	address.RawPath, address.RawQuery = unescape(address.EscapedPath()), unescape(address.RawQuery)
	var err error
	if address.Path, err = url.PathUnescape(address.RawPath); err != nil {
		return nil, err
	}
	return request.Next()
}
