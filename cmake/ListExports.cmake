# Writes libinlay's version script as OUTPUT. Beside the public interface, it lists the functions
# that OBJECTS need, and the inline variables that they share, of which a process must have one copy.
execute_process(COMMAND ${NM} ${OBJECTS} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " (U [^\n]*|[Vuw] _Z(GV|TH)?Z?NK?)5inlay[^\n]*" used "${symbols}")
# As patterns, because a linker may refuse a plain name that only the programs define.
list(TRANSFORM used REPLACE "^ . (.+)" "    \\1*")
list(REMOVE_DUPLICATES used)
list(JOIN used ";\n" used)
configure_file(${CMAKE_CURRENT_LIST_DIR}/exports.map.in ${OUTPUT} @ONLY)
file(TOUCH ${OUTPUT})
