// Preloaded into a server that would listen on a fixed port of every interface. It prints the port.
import { Server } from "node:net"

const listen = Reflect.get(Server.prototype, "listen")
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log(`port ${this.address().port}`))
}
