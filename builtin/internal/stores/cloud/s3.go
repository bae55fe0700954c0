package cloud

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
)

func openS3(ctx context.Context, name string, s settings) (*blob.Bucket, error) {
	var cfg aws.Config
	switch id, secret := s("s3_access_key_id"), s("s3_secret_access_key"); {
	case id != "" && secret != "":
		cfg.Credentials = credentials.NewStaticCredentialsProvider(id, secret, s("s3_session_token"))
	case id == "" && secret == "" && s.credentials() == anonymous:
		cfg.Credentials = aws.AnonymousCredentials{}
	case id == "" && secret == "" && s.credentials() == ambient:
		var err error
		if cfg, err = config.LoadDefaultConfig(ctx); err != nil {
			return nil, err
		}
	default:
		return nil, noCredentials("s3_access_key_id and s3_secret_access_key")
	}
	cfg.Region, cfg.Logger = cmp.Or(s("s3_region"), cfg.Region, "us-east-1"), logging.Nop{}
	// Many compatible servers reject the checksums that the SDK would add.
	cfg.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	cfg.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	client := s3.NewFromConfig(cfg, func(options *s3.Options) {
		if endpoint := s("s3_endpoint"); endpoint != "" {
			options.BaseEndpoint, options.UsePathStyle = &endpoint, true
		}
	})
	return s3blob.OpenBucket(ctx, client, name, &s3blob.Options{RequestChecksumCalculation: cfg.RequestChecksumCalculation})
}
