#include "trident/topology_file.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "trident/jobs/job_plan.h"
#include "trident/text/message.h"
#include "trident/topology_file/arguments.h"
#include "trident/topology_file/jobs.h"
#include "trident/topology_file/options.h"
#include "trident/topology_file/schema.h"
#include "trident/topology_file/steps.h"
#include "trident/topology_schema.h"

namespace trident {
namespace yaml {
namespace {

Shape FileShape() {
  const Keys pipeline = {{"source", SourceShape(), "Where the rows come from", kRequired},
                         {"steps", StepsShape(), "What is done with them"}};
  const Shape load = shape::Map(pipeline + Keys{{"keys", shape::Names(), "The fields of the key"}});
  const Shape state =
      shape::Map(StateOptionKeys() + Keys{{"load", load, "Makes it a look-up table, filled at each deploy"}});
  return shape::Map({
      {"name", shape::Text(), "The deployment's name [the file's]"},
      {"arguments", shape::MapOf(shape::Any()), "Defaults for ${name}, which --set overrides"},
      {"files", shape::Names(), "Data files that are uploaded with the deployment"},
      {"states", shape::MapOf(state), "What streams, jobs and calls remember, by name"},
      {"streams", shape::MapOf(shape::Map(pipeline + StreamOptionKeys())), "Steps that run on each batch of a source"},
      {"functions", shape::MapOf(StepsShape()),
       "Steps that answer a call, starting from one row with the field `args`"},
      {"jobs", shape::MapOf(JobShape()), "Steps that run to the end of their input"},
  });
}

class FileReader {
 public:
  FileReader(const TopologyFileOptions& options, Substituted document)
      : options_(options), path_(options.path), document_(std::move(document)) {}

  TopologyFile Read() && {
    const Node& root = *document_.root;
    if (root.kind != Node::Kind::kMap) root.Fail("a topology file is a map with keys such as `name` and `functions`");
    const Settings top({root, "the file", FileShape()});
    const std::optional<Setting> name = top.Find("name");
    file_.name = name ? name->Text() : std::filesystem::path(path_).stem().string();
    file_.files = top.Names("files");
    context_.emplace(options_, file_.files, root);
    ForEach(top, "states", &FileReader::ReadState);
    ForEach(top, "streams", &FileReader::ReadStream);
    ForEach(top, "functions", &FileReader::ReadFunction);
    ForEach(top, "jobs", &FileReader::ReadJob);
    return std::move(file_);
  }

 private:
  void ForEach(const Settings& top, std::string_view section, void (FileReader::*read)(const Setting&)) {
    const std::optional<Setting> entries = top.Find(section);
    if (!entries) return;
    for (const auto& [entry, line] : entries->Entries()) {
      file_.topology.SetOrigin(Cat(path_, ":", line));
      (this->*read)(entry);
    }
  }

  void ReadState(const Setting& entry) {
    const Settings settings(entry);
    const StateOptions options = ReadStateOptions(settings);
    const State state = file_.topology.NewState(entry.name(), options);
    const std::optional<Setting> load = settings.Find("load");
    if (!load) return;
    if (options.shared != nullptr)
      load->node().Fail("each server fills a look-up table for itself, so it has no `store`");
    const Settings table(*load);
    const Stream rows = file_.topology.NewTable(state, ReadSource(table.Get("source"), *context_));
    const StepsRead read = ReadPipeline(table, rows, "look-up table " + Quote(entry.name()));
    const std::optional<Setting> keys = table.Find("keys");
    if (!read.states_written.contains(state.name)) {
      file_.topology.SetOrigin(Cat(path_, ":", keys.value_or(*load).node().line));
      read.last.StatePut(state, keys ? std::optional(keys->Names()) : std::nullopt);
    } else if (keys) {
      keys->node().Fail("`keys` is for steps that do not write the state themselves");
    }
  }

  void ReadStream(const Setting& entry) {
    const Settings stream(entry);
    const Stream rows = file_.topology.NewStream(entry.name(), ReadSource(stream.Get("source"), *context_),
                                                 ReadStreamOptions(stream, *context_));
    ReadPipeline(stream, rows, "stream " + Quote(entry.name()));
  }

  void ReadFunction(const Setting& entry) {
    ReadSteps(entry, file_.topology.NewDrpcStream(entry.name()),
              {file_.topology, *context_, "function " + Quote(entry.name()), true});
  }

  void ReadJob(const Setting& entry) {
    const auto lack = document_.unready_jobs.find(entry.name());
    if (lack == document_.unready_jobs.end())
      return yaml::ReadJob(entry, file_.topology, *context_, document_.ArgumentsOfJob(entry.name()));
    ReadUnreadyJob(entry, file_.topology, Cat(path_, ":", lack->second.line(), ": ", lack->second.what()));
  }

  StepsRead ReadPipeline(const Settings& pipeline, const Stream& start, const std::string& title) {
    const Node none;
    return ReadSteps(pipeline.Find("steps").value_or(Setting(none, "steps")), start,
                     {file_.topology, *context_, title});
  }

  const TopologyFileOptions& options_;
  const std::string& path_;
  const Substituted document_;
  std::optional<FileContext> context_;
  TopologyFile file_;
};

}  // namespace
}  // namespace yaml

absl::StatusOr<TopologyFile> ParseTopologyFile(std::string_view text, const TopologyFileOptions& options) {
  bool used_environment = false;
  std::vector<std::string> secrets;
  TopologyFileOptions noting = options;
  noting.environment = [&](const std::string& name) {
    std::optional<std::string> value = options.environment ? options.environment(name) : std::nullopt;
    if (value) secrets.push_back(*value);
    return value;
  };
  try {
    TopologyFile file = yaml::FileReader(options, yaml::Substitute(yaml::Parse(text), noting, used_environment)).Read();
    file.topology.SetOrigin("");
    for (const auto& job : Blueprint::Of(file.topology)->jobs) job->secrets = secrets;
    if (used_environment) {
      file.topology.SetRedaction(
          [source = std::string(text)](std::string_view cause) { return yaml::Redact(cause, source); });
    }
    return file;
  } catch (const yaml::FileError& error) {
    std::string known(text);
    for (const auto& [name, value] : options.arguments) known += "\n" + name;
    return absl::InvalidArgumentError(Cat(options.path, ":", error.line(), ": ",
                                          used_environment ? yaml::Redact(error.what(), known) : error.what()));
  }
}

std::string TopologyFileSchema() { return yaml::SchemaOf(yaml::FileShape()); }

std::string UploadedPath(const std::string& listed) {
  std::filesystem::path inside = ".";
  for (const std::filesystem::path& part : std::filesystem::path(listed).lexically_normal()) {
    if (!part.empty()) inside /= part == ".." ? "(up)" : part == "/" ? "(root)" : part;
  }
  return inside.lexically_normal();
}

absl::StatusOr<TopologyFile> ReadTopologyFile(TopologyFileOptions options) {
  const auto close = [](std::FILE* file) { static_cast<void>(std::fclose(file)); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(options.path.c_str(), "rbe"));
  // One byte over the limit is enough to refuse the file. Only the pages that are read into are ever touched.
  const auto text = std::make_unique_for_overwrite<char[]>(kMaxTopologyFileBytes + 1);
  const size_t size = file != nullptr ? std::fread(text.get(), 1, kMaxTopologyFileBytes + 1, file.get()) : 0;
  if (file == nullptr || std::ferror(file.get()) != 0) {
    return absl::InvalidArgumentError(
        Cat(options.path, ": cannot read the file: ", std::generic_category().message(errno)));
  }
  if (!options.environment) {
    options.environment = [](const std::string& name) -> std::optional<std::string> {
      const char* value = std::getenv(name.c_str());
      return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
    };
  }
  return ParseTopologyFile({text.get(), size}, options);
}

}  // namespace trident
