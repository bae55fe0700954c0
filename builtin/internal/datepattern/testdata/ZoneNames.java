// Prints zones.tsv, the English zone names that the JDK takes from Unicode's CLDR: java testdata/ZoneNames.java > zones.tsv
import java.time.*;
import java.time.format.*;
import java.time.temporal.*;
import java.util.*;

class ZoneNames {
    public static void main(String[] args) {
        var groups = new TreeMap<String, TreeSet<String>>();
        var names = List.of(new TreeSet<String>(), new TreeSet<String>());
        for (String id : ZoneId.getAvailableZoneIds()) {
            if (id.startsWith("SystemV/")) continue;
            var own = new ArrayList<String>();
            for (int style : new int[] {TimeZone.SHORT, TimeZone.LONG}) {
                for (boolean summer : new boolean[] {false, true}) {
                    own.add(TimeZone.getTimeZone(id).getDisplayName(summer, style, Locale.US));
                    names.get(style).add(own.getLast());
                }
                names.get(style).add(DateTimeFormatter.ofPattern(style == 0 ? "v" : "vvvv", Locale.US).format(Instant.EPOCH.atZone(ZoneId.of(id))));
            }
            groups.computeIfAbsent(String.join("\t", own), key -> new TreeSet<>()).add(id);
        }
        groups.forEach((own, ids) -> System.out.println("zones\t" + String.join(" ", ids) + "\t" + own));
        for (int style = 0; style < 2; style++) {
            var parser = new DateTimeFormatterBuilder().parseCaseInsensitive().appendPattern(style == 0 ? "z" : "zzzz").toFormatter(Locale.US);
            for (String name : names.get(style)) {
                if (name.matches("GMT[+-].*")) continue;
                try {
                    System.out.println((style == 0 ? "short\t" : "long\t") + name + "\t" + parser.parse(name).query(TemporalQueries.zone()));
                } catch (DateTimeParseException unreadable) {
                    continue;
                }
            }
        }
    }
}
