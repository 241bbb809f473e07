-- A thread has one connection, so a reply belongs to that thread's last request.
-- It reads "due path" lines from FOLDER/N.in, and writes "line status bytes start end" to FOLDER/N.out.
local ffi = require("ffi")
ffi.cdef [[
    typedef struct { long seconds; long nanoseconds; } timespec;
    int clock_gettime(int clock, timespec *now);
]]

local connections = 0
local moment = ffi.new("timespec")
local requests, dues = {}, {}
local line = 1
local clock, deadline, repeats, log, sent_at, is_trial, is_finished

local function now()
    ffi.C.clock_gettime(clock, moment)
    return tonumber(moment.seconds) + tonumber(moment.nanoseconds) / 1e9
end

local function note(status, bytes)
    local ended_at = now()
    if is_finished then return end
    log:write(string.format("%d %d %d %.6f %.6f\n", line - 1, status, bytes, sent_at, ended_at))
    sent_at = nil
    is_finished = ended_at >= deadline or (line == #requests and not repeats)
    line = line % #requests + 1
    if is_finished then
        io.stderr:write("finished " .. connection .. "\n")
        wrk.thread:stop()
    end
end

function setup(thread)
    thread:set("connection", connections)
    connections = connections + 1
end

function init(arguments)
    local files = arguments[1] .. "/" .. connection
    clock, deadline, repeats = tonumber(arguments[2]), tonumber(arguments[3]), arguments[4] == "repeat"
    for text in io.lines(files .. ".in") do
        local due, path = text:match("(%S+) (%S+)")
        dues[#dues + 1] = tonumber(due)
        requests[#requests + 1] = wrk.format("GET", path)
    end
    log = assert(io.open(files .. ".out", "w"))
    log:setvbuf("line")
    is_trial = connection == 0 -- wrk asks its first thread for one request, only to check its form.
    if dues[1] > 0 then
        delay = function() return math.max(0, math.floor((dues[line] - now()) * 1000)) end
    end
end

function request()
    if sent_at then note(0, 0) end -- The connection broke.
    if not is_trial then sent_at = now() end
    is_trial = false
    return requests[line]
end

function response(status, _, body)
    note(status, #body)
end
