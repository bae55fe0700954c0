package sparktest

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// tether runs its arguments until its input ends, and then ends their whole group.
const tether = `import os, subprocess, sys, threading
os.setpgid(0, 0)
server = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
threading.Thread(target=lambda: (server.wait(), os.killpg(0, 9))).start()
sys.stdin.read()
os.killpg(0, 9)`

// Connect starts a Spark Connect server that computes within its own process and lasts as long as the test.
// It returns the server's URL, and the path of its log.
func Connect(t testing.TB) (remote, log string) {
	t.Helper()
	address := FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	server := exec.Command("python", "-c", tether, RealSubmit(t), "--master", "local[2]",
		"--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "--driver-java-options", "-XX:TieredStopAtLevel=1",
		"--conf", "spark.connect.grpc.binding.address="+host, "--conf", "spark.connect.grpc.binding.port="+port,
		"--conf", "spark.ui.enabled=false", "--conf", "spark.sql.shuffle.partitions=3", "spark-internal")
	server.Dir = t.TempDir()
	server.Env = append(os.Environ(), "SPARK_LOCAL_IP="+host, "LC_ALL=C.UTF-8", "SPARK_LOCAL_DIRS="+server.Dir)
	return "sc://" + address, run(t, server, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

// RealSubmit returns the spark-submit that is not a stand-in.
func RealSubmit(t testing.TB) string {
	t.Helper()
	launcher, err := exec.LookPath("spark-class")
	if err != nil {
		t.Fatalf("Spark is needed (see .ci/install): %v", err)
	}
	return filepath.Join(filepath.Dir(launcher), "spark-submit")
}

// FreeAddress returns an address on loopback at which nothing listens.
func FreeAddress(t testing.TB) string {
	t.Helper()
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer probe.Close()
	return probe.Addr().String()
}
