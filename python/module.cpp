// The public C++ interface as it is, in Python's spelling. micafuzz/simulation.py makes it pleasant.
#include <micafuzz/micafuzz.h>
#include <pybind11/functional.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

namespace pybind11::detail {

// Python's own casters would make a list and a timedelta of these.
template <>
struct type_caster<micafuzz::Bytes> {
  PYBIND11_TYPE_CASTER(micafuzz::Bytes, const_name("bytes"));

  bool load(handle source, bool /*converts*/) {
    if (!isinstance<bytes>(source)) return false;
    const std::string_view view = reinterpret_borrow<bytes>(source);
    value.assign(view.begin(), view.end());
    return true;
  }
  static handle cast(const micafuzz::Bytes& source, return_value_policy /*policy*/, handle /*parent*/) {
    return bytes(reinterpret_cast<const char*>(source.data()), source.size()).release();
  }
};

template <>
struct type_caster<micafuzz::Seconds> {
  PYBIND11_TYPE_CASTER(micafuzz::Seconds, const_name("float"));

  bool load(handle source, bool converts) {
    make_caster<double> number;
    if (!number.load(source, converts)) return false;
    value = micafuzz::Seconds(cast_op<double>(number));
    return true;
  }
  static handle cast(micafuzz::Seconds source, return_value_policy /*policy*/, handle /*parent*/) {
    return PyFloat_FromDouble(source.count());
  }
};

}  // namespace pybind11::detail

namespace micafuzz {
namespace {

namespace py = pybind11;
using WithoutGil = py::call_guard<py::gil_scoped_release>;

// Ctrl-C only sets a flag, which Python must be given the time to look at.
bool checkSignals() {
  const py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  return true;
}

// Firmware's text need not be UTF-8, so each byte is the character of that number.
py::str latin1(const std::string& text) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeLatin1(text.data(), static_cast<Py_ssize_t>(text.size()), nullptr));
}

void bindInputs(py::module_& module) {
  py::class_<Setup>(module, "Setup")
      .def(py::init())
      .def_readwrite("firmware", &Setup::firmware)
      .def_readwrite("time", &Setup::time)
      .def_readwrite("default_time", &Setup::defaultTime)
      .def_readwrite("scenario", &Setup::scenario)
      .def_readwrite("specification", &Setup::specification)
      .def_readwrite("mcu", &Setup::mcu)
      .def_readwrite("board", &Setup::board)
      .def_readwrite("parts", &Setup::parts)
      .def_readwrite("test", &Setup::test);
  py::class_<FuzzOptions>(module, "FuzzOptions")
      .def(py::init())
      .def_readwrite("out", &FuzzOptions::out)
      .def_readwrite("runs", &FuzzOptions::runs)
      .def_readwrite("budget", &FuzzOptions::budget)
      .def_readwrite("max_failures", &FuzzOptions::maxFailures)
      .def_readwrite("seed", &FuzzOptions::seed)
      .def_readwrite("jobs", &FuzzOptions::jobs)
      .def_readwrite("assume", &FuzzOptions::assume)
      .def_readwrite("suppressions", &FuzzOptions::suppressions)
      .def_readwrite("until_settled", &FuzzOptions::untilSettled)
      .def_readwrite("seeds", &FuzzOptions::seeds)
      .def_readwrite("mutate_messages", &FuzzOptions::mutateMessages)
      .def_readwrite("pin_rate", &FuzzOptions::pinRate)
      .def_readwrite("junit", &FuzzOptions::junit)
      .def_readwrite("sarif", &FuzzOptions::sarif)
      .def_readwrite("writes_page", &FuzzOptions::writesPage);
}

void bindResults(py::module_& module) {
  py::class_<Event>(module, "Event")
      .def_readonly("cycle", &Event::cycle)
      .def_readonly("node", &Event::node)
      .def_readonly("type", &Event::type)
      .def_readonly("source", &Event::source)
      .def_readonly("data", &Event::data)
      .def_readonly("json", &Event::json)
      .def_property_readonly("text", [](const Event& event) { return latin1(event.text); })
      .def("__repr__", [](const Event& event) { return "<Event " + event.json + ">"; });
  py::class_<Failure>(module, "Failure")
      .def_readonly("kind", &Failure::kind)
      .def_readonly("summary", &Failure::summary)
      .def_readonly("cycle", &Failure::cycle)
      .def_readonly("node", &Failure::node)
      .def("__repr__",
           [](const Failure& failure) { return "<Failure " + failure.kind + ": " + failure.summary + ">"; });
  py::class_<Finding>(module, "Finding")
      .def_readonly("failure", &Finding::failure)
      .def_readonly("assumes", &Finding::assumes)
      .def_readonly("variable", &Finding::variable)
      .def_readonly("file", &Finding::file)
      .def_readonly("line", &Finding::line)
      .def_readonly("case_file", &Finding::caseFile)
      .def_readonly("fix", &Finding::fix)
      .def_readonly("story", &Finding::story)
      .def_readonly("test", &Finding::test)
      .def("__repr__", [](const Finding& finding) { return "<Finding " + finding.failure.summary + ">"; });
  py::class_<OpenWindow>(module, "OpenWindow")
      .def_readonly("variable", &OpenWindow::variable)
      .def_readonly("start", &OpenWindow::from)
      .def_readonly("end", &OpenWindow::to)
      .def_readonly("against", &OpenWindow::against)
      .def_readonly("state", &OpenWindow::state)
      .def_readonly("reason", &OpenWindow::reason);
  py::class_<FuzzResult>(module, "FuzzResult")
      .def_readonly("runs", &FuzzResult::runs)
      .def_readonly("failures", &FuzzResult::failures)
      .def_readonly("warnings", &FuzzResult::warnings)
      .def_readonly("doubts", &FuzzResult::doubts)
      .def_readonly("windows", &FuzzResult::windows);
  py::class_<FuzzProgress>(module, "FuzzProgress")
      .def_readonly("runs", &FuzzProgress::runs)
      .def_readonly("elapsed", &FuzzProgress::elapsed)
      .def_readonly("edges_reached", &FuzzProgress::edgesReached)
      .def_readonly("edges", &FuzzProgress::edges)
      .def_readonly("failures", &FuzzProgress::failures);
  py::class_<TestResult>(module, "TestResult")
      .def_readonly("name", &TestResult::name)
      .def_readonly("failure", &TestResult::failure);
}

py::object readPart(const Simulation& simulation, std::string_view part, std::string_view key, unsigned node) {
  const PartValue value = simulation.part(part, key, node);
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? latin1(*text) : py::cast(value);
}

// Python may keep an event, so it gets a copy.
using EventHandler = std::function<void(Event)>;
using EventTest = std::function<bool(Event)>;

void bindSimulation(py::module_& module) {
  const py::class_<Snapshot> snapshot(module, "Snapshot");
  py::class_<Simulation>(module, "Simulation")
      .def(py::init([](const Setup& setup) {
        const py::gil_scoped_release withoutGil;
        Simulation simulation(setup);
        simulation.onProgress([](std::uint64_t) { return checkSignals(); });
        return simulation;
      }))
      .def(
          "run_until", [](Simulation& simulation, std::uint64_t cycle) { simulation.runUntil(cycle); }, WithoutGil())
      .def(
          "run_until_event",
          [](Simulation& simulation, const EventTest& isWanted, Seconds within) {
            return simulation.runUntilEvent(isWanted, within);
          },
          WithoutGil())
      .def("take_from_uart", &Simulation::takeFromUart, WithoutGil())
      .def("observe", [](Simulation& simulation, EventHandler handler) { simulation.observe(std::move(handler)); })
      .def("cycle", &Simulation::cycle)
      .def("cycles_per_second", &Simulation::cyclesPerSecond)
      .def("finished", &Simulation::finished)
      .def("failure", &Simulation::failure)
      .def("read", &Simulation::read)
      .def("write", &Simulation::write)
      .def("send_to_uart", &Simulation::sendToUart)
      .def("uart_frame_cycles", &Simulation::uartFrameCycles)
      .def("unread", &Simulation::unread)
      .def("set_pin", &Simulation::setPin)
      .def("set_analog", &Simulation::setAnalog)
      .def("set_part", &Simulation::setPart)
      .def("reset", &Simulation::reset)
      .def("pin", &Simulation::pin)
      .def("watch_pin", &Simulation::watchPin)
      .def("part", readPart)
      .def("last_told_by", [](const Simulation& simulation, std::string_view part,
                              unsigned node) { return latin1(simulation.lastToldBy(part, node)); })
      .def("read_eeprom", &Simulation::readEeprom)
      .def("write_eeprom", &Simulation::writeEeprom)
      .def("save_parts", &Simulation::saveParts)
      .def("snapshot", &Simulation::snapshot)
      .def("restore", &Simulation::restore);
}

FuzzResult fuzzWithProgress(const Setup& setup, FuzzOptions options, const std::function<bool(FuzzProgress)>& goesOn) {
  options.onProgress = [&](const FuzzProgress& progress) { return checkSignals() && goesOn(progress); };
  return fuzz(setup, options);
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  py::register_exception<Error>(module, "Error");
  bindInputs(module);
  bindResults(module);
  bindSimulation(module);
  module.def("version", version).def("chips", chips).def("boards", boards).def("parse_time", parseTime);
  module.def("fuzz", fuzzWithProgress, WithoutGil());
  module.def("replay", replay, WithoutGil()).def("run_tests", runTests, WithoutGil());
}

}  // namespace micafuzz
