# Reads "+ GROUP MARK" and "- GROUP" lines. Its input ends when the host does, however that happens;
# it then kills the process groups that are still listed, and the processes with their marks.
trap '' HUP INT TERM

while read -r change group mark; do
    case $change in
        +) eval "live_$group=$mark" ;;
        -) unset "live_$group" ;;
    esac
done

marks=
for group in $(set | sed -n 's/^live_\([0-9]*\)=.*/\1/p'); do
    kill -s KILL -- "-$group"
    eval "marks=\"\$marks|\$live_$group\""
done
kill -s KILL $(grep -lE "^Max file locks +(none$marks) " /proc/[0-9]*/limits | cut -d / -f 3)
