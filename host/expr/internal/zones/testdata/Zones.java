// Writes zones.zip from Go's copy of the IANA time zone database, which is in the public domain:
//
//     java testdata/Zones.java "$(go env GOROOT)/lib/time/zoneinfo.zip" > zones.zip
//
// The JDK, and so Spark, gives one history to zones that have agreed since 1970. Go keeps them apart, so each zone
// takes the file of the one whose history the JDK kept, which is known by its local mean time.
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.*;
import java.util.*;
import java.util.zip.*;

class Zones {
    public static void main(String[] args) throws IOException {
        var files = new TreeMap<String, byte[]>();
        try (var in = new ZipFile(args[0])) {
            for (String id : ZoneId.getAvailableZoneIds()) {
                if (in.getEntry(id) != null) files.put(id, in.getInputStream(in.getEntry(id)).readAllBytes());
            }
        }
        try (var out = new ZipOutputStream(System.out)) {
            for (String id : files.keySet()) {
                var entry = new ZipEntry(id);
                entry.setTimeLocal(LocalDateTime.of(2000, 1, 1, 0, 0));
                out.putNextEntry(entry);
                out.write(files.get(source(id, files)));
            }
        }
    }

    static String source(String id, Map<String, byte[]> files) {
        var rules = ZoneId.of(id).getRules();
        int first = rules.getOffset(Instant.parse("1000-01-01T00:00:00Z")).getTotalSeconds();
        if (firstOffset(files.get(id)) == first) return id;
        for (String other : files.keySet()) {
            if (ZoneId.of(other).getRules().equals(rules) && firstOffset(files.get(other)) == first) return other;
        }
        System.err.println(id + ": no file starts as the JDK's rules do");
        return id;
    }

    // Reads the first time type of a TZif file's second part (RFC 8536).
    static int firstOffset(byte[] file) {
        var b = ByteBuffer.wrap(file);
        int second = 44 + b.getInt(20) + b.getInt(24) + 8 * b.getInt(28) + 5 * b.getInt(32) + 6 * b.getInt(36) + b.getInt(40);
        return b.getInt(second + 44 + 9 * b.getInt(second + 32));
    }
}
