# Writes each block of code in the pages that it is given to a file PAGE-HEADING.LANGUAGE. A second
# block under one heading is PAGE-HEADING-2.LANGUAGE. Blocks under a page's title are PAGE.LANGUAGE.
FNR == 1 { page = FILENAME; gsub(/.*\/|\.md$/, "", page); name = page }
/^ *```/ {
    inside = !inside
    language = $1; sub(/```/, "", language)
    if (file) close(file)
    file = ""
    if (inside && language) {
        count = ++seen[name, language]
        file = name (count > 1 ? "-" count : "") "." language
    }
    next
}
file { print > file }
!inside && /^##+ / { name = tolower($0); gsub(/[^a-z0-9]+/, "-", name); sub(/-$/, "", name); name = page name }
