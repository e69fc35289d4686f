# cmake -DFOLDER=... -DOUTPUT=... -P Embed.cmake writes the source of PageFiles(), which holds the folder's text files.

file(GLOB_RECURSE paths RELATIVE ${FOLDER} ${FOLDER}/*)
set(entries "")
foreach(path IN LISTS paths)
  file(READ ${FOLDER}/${path} text)
  string(APPEND entries "    {\"${path}\"sv, R\"embedded(${text})embedded\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"drpc-server/console/page_files.h\"

using std::operator\"\"sv;

std::span<const drpc::console::PageFile> drpc::console::PageFiles() {
  static constexpr PageFile kFiles[] = {
${entries}  };
  return kFiles;
}
")
