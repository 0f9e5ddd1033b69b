# Reads "+ GROUP MARK" and "- GROUP" lines, and "+d NAME PATH" and "-d NAME". Its input ends when the
# host does, however that happens. It then kills the process groups that are still listed and the
# processes with their marks, and removes the folders that are still listed.
trap '' HUP INT TERM

while read -r change name value; do
    case $change in
        +) eval "live_$name=\$value" ;;
        -) unset "live_$name" ;;
        +d) eval "folder_$name=\$value" ;;
        -d) unset "folder_$name" ;;
    esac
done

marks=
for group in $(set | sed -n 's/^live_\([0-9]*\)=.*/\1/p'); do
    kill -s KILL -- "-$group"
    eval "marks=\"\$marks|\$live_$group\""
done
kill -s KILL $(grep -lE "^Max file locks +(none$marks) " /proc/[0-9]*/limits | cut -d / -f 3)

for name in $(set | sed -n 's/^folder_\([A-Za-z0-9]*\)=.*/\1/p'); do
    eval "rm -rf -- \"\$folder_$name\""
done
