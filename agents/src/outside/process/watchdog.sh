# Reads "+ GROUP" and "- GROUP" lines. Its input ends when the host does, however that happens;
# it then kills the process groups that are still listed.
trap '' HUP INT TERM

end() {
    for child in $(cat /proc/"$1"/task/*/children); do end "$child"; done
    kill -s KILL -- "-$1" "$1"
}

groups=' '
while read -r change group; do
    case "$change$groups" in
        +*) groups="$groups$group " ;;
        -*" $group "*) groups="${groups%% $group *} ${groups#* $group }" ;;
    esac
done
for group in $groups; do end "$group"; done
